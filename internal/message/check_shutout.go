package message

// The rule limit-dry-run.
var (
	LimitDryRunSummary = text("A limit is a dry run, and refuses nothing yet")
	LimitDryRunDetail  = text("limit_req_dry_run or limit_conn_dry_run is on. The finding says what search " +
		"crawlers would get once it is off.")
	LimitDryRunCost   = text("There is no cost now. The other rules do not judge what this limit would refuse.")
	LimitDryRunRemedy = text("Before you end the dry run, turn it off in a copy of the config, and run " +
		`"crawlbrake check" on that copy.`)

	DryRunNow    = with1[string]("The limit of zone {zone} is a dry run, so it refuses nothing yet.")
	DryRunInPart = with1[string]("The limit of zone {zone} is a dry run on some paths.")
	DryRunRobots = with1[string]("Once it is on, other requests can fill it, and robots.txt then gets {answer}.")
	DryRunPages  = with2[string, string]("Once it is on, a search crawler that exceeds it gets {answer} for pages such as " +
		"{path}.")
	DryRunNoCrawler = text("Once it is on, it will refuse no page that a search crawler needs.")
	DryRunNoBurst   = with2[string, string](
		"With no burst, {rate} means one request in {interval}; a second one in that time is " +
			"refused.")
	DryRunBurst       = with2[string, int]("It allows {rate}, with a burst of {count}.")
	DryRunConnections = with1[int](
		"It allows {count} connection at a time.",
		"It allows {count} connections at a time.")
	CheckWithDryRuns = with1[int](
		"{count} limit is a dry run, and refuses nothing.",
		"{count} limits are dry runs, and refuse nothing.")
)

// An upstream's max_conns.
var (
	FileUpstreamFull = with4[string, int, string, string](
		"Upstream {name} takes {count} request at a time. While other requests fill it, "+
			"{path} gets {answer}.",
		"Upstream {name} takes {count} requests at a time. While other requests fill it, "+
			"{path} gets {answer}.")
	FileUpstreamFullInWorker = with4[string, int, string, string](
		"Upstream {name} takes {count} request at a time from each worker process. While "+
			"other requests fill it, {path} gets {answer}.",
		"Upstream {name} takes {count} requests at a time from each worker process. While "+
			"other requests fill it, {path} gets {answer}.")
	CheckUpstreamCached = text("A fresh copy in the cache is still served.")
	CheckUpstreamRemedy = text("Serve robots.txt from a file, or pass it to a second upstream that has the same " +
		"servers without max_conns.")
)

// Redirects, and pages in place of others.
var (
	StatusLogin = with1[string]("a login page ({status})")
	LoginRemedy = text("Ask for a login only on the pages that need one. If the site is meant to be " +
		"private, silence the finding with a comment.")
	CheckRedirectedRobotsRemedy = text(
		"Answer robots.txt without a redirect: with its rules as plain text, or with 404 if " +
			"there are none.")
)
