package message

// The rule crawl-throttled.
var (
	CrawlThrottledSummary = text("A search crawler can be refused on pages")
	CrawlThrottledDetail  = text("It is a warning below 2r/s or a burst of 10, which an ordinary crawl is likely to " +
		"reach. Login, admin and API paths do not count.")
	CrawlThrottledCost = text("When many URLs are refused, Google slows its crawl of the whole hostname. It drops " +
		"a URL from the index when that URL is refused for more than about two days.")
	CrawlThrottledRemedy = text("Raise the rate and the burst to what the site can serve, or limit only the costly " +
		"paths.")

	ThrottledRate        = with2[string, int]("A search crawler is refused pages above {rate}, with a burst of {count}.")
	ThrottledNoBurst     = with1[string]("A search crawler is refused pages above {rate}, with no burst.")
	ThrottledConnections = with1[int](
		"A search crawler is refused pages above {count} connection at a time.",
		"A search crawler is refused pages above {count} connections at a time.")
	ThrottledZone     = with1[string]("A search crawler is refused pages above the limit of zone {zone}.")
	ThrottledEstimate = with2[string, int]("Pages are refused above about {rate}, with a burst of about {count}.")
	ThrottledCeiling  = with2[string, int]("Pages are refused above {rate} or less, with a burst of about {count}.")
	ThrottledPart     = with1[string]("This applies to pages such as {path}.")
)

// The rule crawler-blocked.
var (
	CrawlerBlockedSummary = text("A search crawler is shut out of pages")
	CrawlerBlockedDetail  = text("A search crawler gets no real page from the idle site, whatever a browser gets. " +
		"The cause may be a rule against bots, a gate by country, Referer, cookie or language, a redirect loop, or a " +
		"challenge or a noindex on every page. In a log, most of the crawler's requests to a host get 401 or 403. It is a " +
		"warning on only a part of the site, and for a maintenance page that is sent as 200. It is a note on a private " +
		"site, and on a host that seems not to be public. Login, admin and API paths do not count.")
	CrawlerBlockedCost   = text("Pages that the crawler cannot fetch leave that engine's index.")
	CrawlerBlockedRemedy = text(`Narrow the rule: "bot" and "spider" also match Googlebot, bingbot and Baiduspider.`)

	CrawlerBlockedPage  = with3[string, string, string]("{crawler} gets {answer} for {path}, which a browser may see.")
	CrawlerBlockedTimes = with2[string, int]("{crawler} was shut out of most pages that it asked for: {count} times in all.")

	CrawlerGetsInPlaceOfPage = with2[string, string](
		"A client without cookies, such as a search crawler, gets {answer} for {path}.")
	CrawlerGetsNoIndex  = with1[string]("Pages such as {path} are sent to a search crawler with noindex.")
	ChallengeHasNoIndex = text("That page has noindex, which takes the URL out of the index.")
	NoIndexCost         = text("A search engine removes each page that has noindex from its results.")
	NoIndexRemedy       = text("If the site should be found in search, send noindex only on the pages that should " +
		"not.")
	LoopRemedy = text("Make the redirects end for a client that keeps no cookies. To slow down a flood, " +
		"use a rate limit that answers 429.")
	ChallengeRemedy = text("Let verified search crawlers past the challenge, since they keep no cookies and " +
		"solve no challenges. To slow down a flood, use a rate limit that answers 429.")
)

// The rule crawler-refused.
var (
	CrawlerRefusedSummary = text("A verified search crawler was refused")
	CrawlerRefusedDetail  = text("The access log shows 429, 503, 444, or a request that the limiter marked as " +
		"rejected. Impostors do not count. It is a warning for a crawler of ads, such as AdsBot-Google.")
	CrawlerRefusedCost = text("Google slows its crawl of the whole hostname. The more URLs fail, the slower it " +
		"gets. New and changed pages are found later.")
	CrawlerRefusedRemedy = text("Give search crawlers a budget that no one else can use, and that is large enough " +
		`for their crawl. If the server is nginx, "crawlbrake check" shows which limits they meet.`)

	RefusedOutOf = with3[string, string, int](
		"{crawler} was refused {refused} of its {count} request.",
		"{crawler} was refused {refused} of its {count} requests.")
	RefusedTimes      = with2[string, int]("{crawler} was refused once.", "{crawler} was refused {count} times.")
	RefusedInErrorLog = with3[int, string, string](
		"The error log shows {count} refusal at the addresses of {crawler}, and the access "+
			"log shows {seen}.",
		"The error log shows {count} refusals at the addresses of {crawler}, and the access "+
			"log shows {seen}.")
)

// The rule refused-too-long.
var (
	RefusedTooLongSummary = text("A verified search crawler's refusals went on for more than two days")
	RefusedTooLongDetail  = text("It is a warning from one day. For a URL, the time runs until the crawler is served " +
		"that URL. For a host, it runs while at least a quarter of the crawler's requests in each six hours are refused.")
	RefusedTooLongCost   = text("Google retries a refused URL for about two days, and then drops it from the index.")
	RefusedTooLongRemedy = text("Lift the limit for this crawler now. To keep it away from some URLs, use Disallow " +
		"in robots.txt.")

	TooLongURL   = with3[string, string, string]("{crawler} was refused {path} for {duration}.")
	TooLongHost  = with2[string, string]("{crawler} was refused at least a quarter of its requests for {duration}.")
	TooLongLimit = with1[string]("Google drops a URL after about {duration}.")
)
