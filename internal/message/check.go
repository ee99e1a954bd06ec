package message

// What check adds to a finding, to explain its cause.
var (
	CheckBecauseOfIf        = with1[string]("The cause is this condition: {condition}.")
	CheckBecauseOfIfAt      = with1[Code](`The cause is the "if" at line {line}.`)
	CheckSendsFile          = with1[string]("nginx sends the file {file}.")
	CheckWhenAskedAgain     = with1[string]("This happens when nginx asks again for {path} after a limit has refused it.")
	CheckStatusNotSet       = with1[string]("These files do not set {directive}.")
	CheckStatusIsDefault    = text("That is nginx's default.")
	CheckErrorPageFails     = text("The cause is that this error page cannot be served.")
	CheckErrorPageIsCause   = text("The cause is this error_page.")
	CheckHeaderIsEmpty      = text("The value in this line is empty for a refusal.")
	CheckHeaderLacksAlways  = text(`Without "always", this add_header applies only to successes and redirects.`)
	CheckHeaderNotInherited = with1[string]("This add_header stops the block from inheriting the one at {place}.")
	CheckMayBeSetElsewhere  = text("The http block may change this, but it is not in these files.")
	CheckKeyIsConstant      = with1[string]("Its key, {key}, is the same for every client.")
	CheckKeyTrustsNoProxy   = with1[string]("The real_ip_header at {place} does nothing without set_real_ip_from.")
	CheckKeyIsLocalProxy    = text("The server listens only on this machine, so every request has the address of the " +
		"proxy in front.")
	CheckKeyIsBalancer = text("The server uses the PROXY protocol without real_ip, so every request has the load " +
		"balancer's address.")
	CheckKeyIsCDN = with1[string]("The line at {place} shows a CDN or proxy in front, and no real_ip setting restores " +
		"the client IP.")
)

// Remedies that fit one cause. Lines of config follow those that end in a colon.
var (
	CheckAskedAgainRemedy = text("A request that is asked again still counts as REJECTED. Delete this line, and send " +
		"Retry-After only from the named location that makes the refusal.")
	CheckHTMLRobotsRemedy = text("Put a robots.txt in the document root. If the site needs no rules, add this " +
		"location, which answers 404:")
	CheckBehindPasswordRemedy = with1[string](
		`{path} is behind a password, so "crawlbrake fix" leaves its limit in place. If ` +
			`crawlers should read it, write "auth_basic off;" or "auth_request off;" in a location of its own, and then run ` +
			`"crawlbrake fix". If the site is meant to be private, silence the finding with a comment.`)
	CheckDeleteLine         = text("Delete this line.")
	CheckCacheValidRemedy   = text("List only the statuses that may be shared:")
	CheckAllowCrawlerRemedy = text("Remove the line, or allow the crawler's published addresses above it.")
	CheckTraceRemedy        = text(`Follow the request with "crawlbrake trace" to see where it goes wrong.`)
	CheckSilenceIfPrivate   = text("If the site is meant to be private, silence the finding with a comment.")
	CheckOpenInNewLocation  = text("Otherwise give robots.txt a location of its own, and add to it the root or " +
		"proxy_pass that serves the file:")
	CheckOpenInPlace     = text("Otherwise write this in place of the line:")
	CheckOpenInLocation  = with1[string]("Otherwise write this at the top of the location at {place}:")
	CheckLetRobotsPast   = text("Let robots.txt past.")
	CheckLetCrawlersPast = text("Narrow the rule, or let robots.txt and the search crawlers past. Note that anyone " +
		"can send their user agents.")
	CheckWriteInPlaceOf = with1[string](`Write these lines in place of the "{directive}":`)
	CheckWriteLines     = text("Write these lines:")
	CheckFixPrintsLines = text(`"crawlbrake fix" prints the lines.`)
)

// Unknowns, and findings that depend on them.
var (
	CheckAtStake               = with1[string]("The rule {rule} may be broken.")
	CheckMayAllowCaching       = with1[string]("The {header} header of a refusal may allow caching.")
	CheckOnlyIfExists          = with1[string]("This applies only if {file} exists.")
	CheckOnlyIfMissing         = with1[string]("This applies only if {file} is missing.")
	CheckOnlyIfAssumed         = text("This applies only in the following case.")
	CheckOtherwiseGets         = with2[string, string]("Otherwise {path} gets {status}.")
	CheckOtherwiseNeverRefused = with2[string, string]("Otherwise {path} gets {status}, even when the site is busy.")
	CheckOtherwiseRefusal      = with1[string]("Otherwise a refusal ends as {status}, without this fault.")
	CheckTooManyCombinations   = with2[string, int](
		"The answer for {path} depends on more than {count} combinations of things that " +
			"cannot be seen.")
	CheckNoServer        = text("These files hold no server block, so there is no site to check.")
	CheckNoServerForHost = with1[string]("No server has the name {host}, and the default server only refuses or redirects.")
	CheckOnlyCatchAlls   = text("The only servers here are catch-alls that refuse or redirect, so there is no site " +
		"to check.")
)

// Notices.
var (
	CheckServerSkipped    = with1[string]("The server at {place} was skipped, because other servers take all of its requests.")
	CheckIgnoreIncomplete = with1[string](
		`The comment at {place} silences nothing, because it needs a rule and a reason: "# ` +
			`crawlbrake:ignore RULE REASON".`)
	CheckIgnoreUnknownRule = with2[string, string](
		"The comment at {place} silences nothing, because there is no rule {rule}.")
	CheckIgnoreUnused = with2[string, string]("The comment at {place} silences nothing, because there is no {rule} here.")
)

// Remarks in the example of a crawl.
var (
	CheckRoundStillSending = text("still being sent")
	CheckRoundQueued       = with1[string]("after up to {duration} in the queue")
)
