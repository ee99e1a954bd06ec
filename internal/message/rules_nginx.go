package message

// The rule refusal-hits-backend.
var (
	RefusalHitsBackendSummary = text("The error page is made by the application")
	RefusalHitsBackendDetail  = text("An error_page for the refusal's status leads to proxy_pass, fastcgi_pass or the " +
		"like.")
	RefusalHitsBackendCost   = text("Each refused request still loads the application, so the limit does not protect it.")
	RefusalHitsBackendRemedy = text("Serve the refusal from nginx itself, as a static file or a return.")
)

// The rule exemption-too-wide.
var (
	ExemptionTooWideSummary = text("An exemption for crawler files lets too much through")
	ExemptionTooWideDetail  = text("It is tried with URLs such as /robots.txt?s=x and /robots.txt/../search, and " +
		"reported if one gets to the application or to a page. Where nginx asks again after a refusal, any URL that " +
		"then reaches the application is reported. It is an error if a request gets past deny, a password or internal, " +
		"or if a cache can give one user's feed to another.")
	ExemptionTooWideCost   = text("Anyone can use such a URL to load the site without a limit.")
	ExemptionTooWideRemedy = text("Match the whole of $request_uri, anchored at both ends.")
)

// The rule unused-zone-edited.
var (
	UnusedZoneEditedSummary = text("A zone that fix replaced differs from the zone in force")
	UnusedZoneEditedDetail  = text(`An earlier "crawlbrake fix" moved the limits from a zone NAME to ` +
		"NAME_pages, and left the old line. The rule applies when no limit uses the old zone, and the two differ in " +
		"rate, key or size.")
	UnusedZoneEditedCost = text("An edit to the old line changes nothing, so the site is not limited as that line " +
		"says.")
	UnusedZoneEditedRemedy = text("Make the change in the zone that is in force. Then give the old line the same " +
		"values, or delete it if no file names it.")
)

// The rule invalid-limit.
var (
	InvalidLimitSummary = text("nginx would refuse a limiter line")
	InvalidLimitDetail  = text(`Examples are an unknown zone, a bad rate, and "limit_req off" on a server that is not Tengine.`)
	InvalidLimitCost    = text("A reload fails, and the old config keeps running. At the next restart, nginx does " +
		"not start.")
	InvalidLimitRemedy = text(`Correct the line, and run "nginx -t".`)
)

// The rule forward-auth-conflict.
var (
	ForwardAuthConflictSummary = text("The forward-auth snippet undoes another part of the config")
	ForwardAuthConflictDetail  = text(`The lines of "crawlbrake snippet nginx" meet "satisfy any", replace another ` +
		"auth_request or its sign-in page, or come after a rewrite that takes their subrequest. It is a warning if their " +
		"error_page only hides another one, or hides the body of a 401 from the application.")
	ForwardAuthConflictCost   = text("What was closed is open to everyone, crawlers included.")
	ForwardAuthConflictRemedy = text("Keep the snippet out of the blocks that have access rules of their own.")
)

// Findings of refusal-hits-backend, exemption-too-wide and unused-zone-edited.
var (
	RefusalMadeByBackend = with2[string, string](
		"The application makes the page for a refusal, through the {directive} at {place}.")

	ExemptionAlsoCovers       = with2[string, string]("The exemption for {file} also lets {path} through without a limit.")
	ExemptionAsksAgain        = with1[string]("nginx asks again for {path} after a limit has refused it, so that URL has no limit.")
	ExemptionBypasses         = with2[string, string](`The request then also gets past the "{directive}" at {place}.`)
	ExemptionBypassCost       = text("Anyone who fills the limit can reach a part of the site that is meant to be closed.")
	ExemptionStopAskingRemedy = text(`Delete the lines that ask again, and run "crawlbrake fix". It gives the crawler ` +
		"files a budget of their own.")
	ExemptionFixReplaces = text(`"crawlbrake fix" replaces these lines, and gives the crawler files a budget of their own.`)
	ExemptionPassesLogin = with2[string, string]("When a limit refuses the subrequest of the auth_request at {place}, " +
		"nginx asks for {path} in its place, and takes the answer for a login.")
	ExemptionCacheLeaks = with1[string]("These lines cache {paths} for everyone, even if the application marks the " +
		"answer as private.")
	ExemptionCacheLeaksCost   = text("A stranger can get the feed of a user who is signed in.")
	ExemptionCacheLeaksRemedy = with2[string, string](`Delete this line, and the "{directive}" at {place}. ` +
		`Then run "crawlbrake fix", which limits these files without a cache.`)

	ZoneWasReplaced = with3[string, string, string]("No limit uses zone {old}, because zone {new} at {place} replaced it.")
	ZoneRateDiffers = with2[string, string]("The rate {old} in this line has no effect, and the rate in force is {new}.")
	ZoneKeyDiffers  = with2[string, string]("The key {old} in this line has no effect, and the key in force is {new}.")
	ZoneSizeDiffers = with2[string, string]("The size {old} in this line has no effect, and the size in force is {new}.")
)

// Findings about the forward-auth snippet. Lines of config follow the remedies that end in a colon.
var (
	SnippetDisplaces = with2[string, string](
		"This line displaces the {directive} at {place}, so that check is not made here.")
	SnippetDuplicates    = with2[string, string]("This block also has the {directive} at {place}, and nginx allows only one.")
	SnippetOneAuthRemedy = text("Keep one auth_request. To have both checks, leave the snippet out and put " +
		`"crawlbrake serve --upstream" between nginx and the application.`)
	SnippetSatisfiesAny = text(`With "satisfy any", every request that crawlbrake allows gets past deny and ` +
		"auth_basic.")
	SnippetSatisfyRemedy = text(`Leave the snippet out of this server, or use "satisfy any" only in locations that ` +
		"have this line:")

	SnippetStopsInheriting  = text("The snippet's error_page stops the server from inheriting this one.")
	SnippetHiddenPageCost   = text("Clients get nginx's own page in its place.")
	SnippetRepeatLineRemedy = text("Repeat this line in the server block.")
	SnippetTakes401         = text("The snippet's error_page takes each 401 before this one can.")
	SnippetMoveLineRemedy   = text("Move this line into the locations that need it. Give each of them its own " +
		`auth_request, or "auth_request off;".`)
	SnippetNoSignInCost = text("A visitor whom the other auth_request denies gets a bare 401, and has no way to " +
		"sign in.")
	SnippetReplacesBody = text("With this setting on, the snippet's error_page replaces the body of the " +
		"application's own 401.")
	SnippetBodyCost        = text("An API's clients may need that body.")
	SnippetInterceptRemedy = text("If the application sends 401 with a body that matters, set this in its location, in " +
		"place of any such line there:")

	SnippetSubrequestLost = text("The subrequest for crawlbrake does not get to the snippet's location. This happens " +
		"when a rewrite comes first.")
	SnippetSubrequestLostCost = text("Nothing is limited. If the location that answers instead gives an error, the " +
		"request ends as 500.")
	SnippetSubrequestLostRemedy = text(
		"Include the whole snippet at the top of the server block, above any rewrite, return " +
			"or if.")

	SnippetWhenRefusing       = text("This happens when crawlbrake refuses a request.")
	SnippetKeepLocationRemedy = text("Keep this line from applying to the snippet's location @crawlbrake_refuse, and " +
		"leave that location as it was printed.")
	SnippetAskedInErrorPage = text("The cause is that nginx first asks crawlbrake within this error page.")
	SnippetRecursiveRemedy  = text("Let a second error_page apply. Set this beside the line, in place of any such line " +
		"there:")
	SnippetNotInherited    = text("This error_page stops the block from inheriting the snippet's.")
	SnippetErrorPageRemedy = text("Write this above the other error_page lines of the block:")
)
