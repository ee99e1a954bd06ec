package message

// What a crawler gets in place of a page, and why.
var (
	CrawlerGetsNoPage      = with3[string, string, string]("{crawler} gets {answer} for {path}, and not the page.")
	EveryPageGets          = with1[string]("For every page, a search crawler gets {answer}.")
	StatusMaintenancePage  = with1[string]("a maintenance page ({status})")
	StatusOtherPage        = with1[string]("one and the same answer ({status})")
	GateTestsCountry       = text("The site tests the client's country.")
	GateTestsBrowserHeader = text("The site tests the Referer, a cookie or the language, and search crawlers send " +
		"none of these.")
	GateTestsAddress   = text("The site admits only the networks that it lists.")
	UnlessOtherCountry = text("This does not apply if the crawler comes from a country that is let in. Google and " +
		"Bing crawl mostly from the US, and Baidu from China.")
	UnlessListIsCDN = text("This does not apply if the listed networks are those of a CDN, through which all " +
		`visitors come. In that case, write the comment "# CDN" above the list.`)
	UnlessCDNAddsHeader = text("This does not apply if a CDN in front adds the header that the site asks for.")
	MaintenanceCost     = text("Status 200 says that this is the real content. A search engine replaces each page " +
		"with the notice, or drops the pages as duplicates.")
	MaintenanceLeavesOpen = text("No real page was seen, since every URL gets what seems to be a maintenance page.")
	ModelGeoIPLookup      = with1[string]("{variable} comes from a GeoIP database, and its value for this client is not " +
		"known.")
)

// How to open a gate.
var (
	CountryGateRemedy = text("Let in the crawler's country, or exempt its published IP ranges in a geo block. If " +
		"the site needs only some search engines, name them with --crawlers.")
	HeaderGateRemedy = text("Serve pages to a request that has no Referer, no cookie and no Accept-Language. For " +
		`valid_referers, add "none".`)
	AllowListRemedy = text("Add the search crawlers' published IP ranges to the list. If the site is meant to be " +
		"private, silence the finding with a comment.")
	NoPageRemedy = text("If the site should be found in search, remove or narrow this rule. Otherwise silence " +
		"the finding with a comment.")
	MaintenanceRemedy = text("Send the maintenance page with status 503 and a Retry-After header, and keep serving " +
		"robots.txt. End it within two days.")
	ClosedRemedy = text("If the site should be found in search, open its pages to the public.")
	SettleGeoIP  = text("Exempt the search crawlers' published IP ranges in a geo block, or see what they " +
		`really get with "crawlbrake logs".`)
)

// Sites that are not meant for search.
var (
	ClosedByPassword  = text("The home page is closed by a password.")
	ClosedByAllowList = with1[int]("The home page is closed to all but private networks and at most {count} public " +
		"addresses.")
	SiteIsPrivate        = text("The site is private, so no search crawler gets a page.")
	CheckPrivateSites    = with1[string]("Private, and so closed to search crawlers: {sites}.")
	CheckAskedThroughCDN = with1[string]("{site} admits only its CDN, so the crawlers were taken to come through " +
		"that CDN.")
	HostSeemsPrivate     = with1[string]("The name {host} suggests that this site is not meant for search.")
	OneSiteOfSeveral     = text("It is one site among several, so this may be meant; with --host, it is an error.")
	OtherURLsAreServed   = text("Other URLs of the site are served, so this may be meant.")
	RobotsMayNotBeNeeded = text("This does no harm if the site needs no rules.")
)
