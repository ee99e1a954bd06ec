package message

// The rule robots-limited.
var (
	RobotsLimitedSummary = text("Other traffic can get robots.txt refused")
	RobotsLimitedDetail  = text("A rate limit counts robots.txt, and other requests can use up that limit. A " +
		"location of its own does not help, because it inherits the limit. These do help: a zone of its own, or a larger " +
		"burst than any other request has. If the cause of a 429 or 503 cannot be seen, " +
		"the finding says so. It is a warning for a limit_conn of 100 or more for each address, which a crawler is " +
		"unlikely to reach. The max_conns of an upstream counts as a limit too; from 1,000 connections, that is a warning.")
	RobotsLimitedRemedy      = text("Serve robots.txt even when the rate limit is full.")
	RobotsLimitedNginxRemedy = text("Count robots.txt in a budget of its own, so that pages cannot use it up.")

	RobotsLimitedTimes = with2[string, int](
		"{crawler} was refused robots.txt once.",
		"{crawler} was refused robots.txt {count} times.")
	RobotsLimitedManyConnections = with1[int]("That takes {count} connections from one address.")
)

// The rule robots-blocked.
var (
	RobotsBlockedSummary = text("A search crawler cannot get robots.txt, and no rate limit is known to be the cause")
	RobotsBlockedDetail  = text("The answer is 401, 403, 429, 5xx, a closed connection, a redirect loop, a " +
		"challenge or an HTML page. It does not apply to a private site. A 401 or 403 for everyone is a note on a host that " +
		"seems not to be public.")
	RobotsBlockedCost = text("With 401, 403, a loop or an HTML page, Google crawls as if there were no rules. With any of " +
		"the others, it may stop crawling the site.")
	RobotsBlockedRemedy      = text("Answer robots.txt with its rules as plain text, or with 404 if there are none.")
	RobotsBlockedNginxRemedy = text("Let robots.txt past this rule. If the site is meant to be private, silence the " +
		"finding with a comment.")

	RobotsBlockedFor   = with3[string, string, string]("{crawler} gets {answer} for {path} while the site is idle.")
	RobotsBlockedIdle  = with2[string, string]("{path} gets {answer} while the site is idle.")
	RobotsBlockedSeen  = with2[string, string]("{path} gets {answer}.")
	RobotsBlockedTimes = with2[string, int](
		"{crawler} could not get robots.txt once.",
		"{crawler} could not get robots.txt {count} times.")
	RobotsBlockedFindCause = text("Find what gave this answer: the application, a firewall or a rule against bots. If " +
		`the server is nginx, "crawlbrake check" shows what its config does. A robots.txt that is a static file keeps ` +
		"working when the application fails.")
)

// The rule crawler-file-limited.
var (
	CrawlerFileLimitedSummary = text("A sitemap, feed or llms.txt shares the pages' budget")
	CrawlerFileLimitedDetail  = text("It covers /sitemap.xml, /feed, /llms.txt, the sitemaps that robots.txt declares, " +
		"and such files as the config names.")
	CrawlerFileLimitedCost = text("A crawler that has just read some pages can be refused the list of what is new, so " +
		"new pages are found later.")
	CrawlerFileLimitedRemedy      = text("Serve these files even when the rate limit is full.")
	CrawlerFileLimitedNginxRemedy = text("Count these files in a budget of their own, so that pages cannot use it up. " +
		`If "crawlbrake fix" does not cover a file, name it with --crawler-file.`)

	CrawlerFileLimitedTimes = with2[string, int](
		"{crawler} was refused a sitemap, a feed or llms.txt once.",
		"{crawler} was refused a sitemap, a feed or llms.txt {count} times.")
	CrawlerFileMayNotExist = text("This matters only if the site has that file.")
)

// The rule crawl-delay-ignored.
var (
	CrawlDelayIgnoredSummary = text("Crawl-delay is addressed to a crawler that ignores it")
	CrawlDelayIgnoredDetail  = text("Google, Yandex and Apple ignore it. Bing obeys it.")
	CrawlDelayIgnoredCost    = text("The line slows only the crawlers that obey it.")
	CrawlDelayIgnoredRemedy  = text("Do not rely on it. To slow Google down, send 429 with Retry-After.")

	DelayIgnored         = with2[string, string](`{crawler} ignores "Crawl-delay: {value}".`)
	DelayIgnoredAnyValue = with1[string]("{crawler} ignores the Crawl-delay that applies to it.")
)
