package message

// The help of every command that reads an nginx config.
var (
	HelpConfig = text("CONFIG is nginx's main file, a site file, a snippet, a folder, a saved \"nginx -T\", or - for\n" +
		"standard input. Without it, the usual places of nginx, OpenResty, Tengine, BaoTa and 1Panel are tried.")
	HelpVar    = text("give a template's variable its value (`NAME=VALUE`, repeatable)")
	HelpMap    = text("find the absolute path FROM at TO, as for a copied tree (`FROM=TO`, repeatable)")
	HelpRobots = text("read the Sitemap and Crawl-delay lines from `FILE`, not from each site's root")
)

// The help of check.
var (
	HelpCheck         = text("Show what an nginx config tells search crawlers when its limits are full")
	HelpCheckLong     = text("Show what an nginx config tells search crawlers when its limits are full.")
	HelpCheckCrawlers = text("the search engines, or all, whose harm is an error and not a warning")
	HelpCheckHost     = text("judge only the site that answers for `HOST`")
)

// The help of trace.
var (
	HelpTrace          = text("Follow one request through an nginx config, idle and with the limits full")
	HelpTraceLong      = text("Follow one request through an nginx config, idle and with the limits full.")
	HelpTraceHost      = text("the `HOST` asked for (default: the first site's)")
	HelpTracePort      = text("the `PORT` asked on (default: 443, else 80, else any that serves the host)")
	HelpTracePath      = text("the `PATH` and query, as sent")
	HelpTraceAfter     = text("fill the zones with requests for this `PATH` instead")
	HelpTraceMethod    = text("the request's `METHOD`")
	HelpTraceUserAgent = text("a whole user agent, a search crawler's name, or browser")
	HelpTraceClient    = text("the `ADDRESS` that connects (default: one of that crawler's)")
	HelpTraceHeader    = text("a further request header (`\"NAME: VALUE\"`, repeatable)")
)

// The help of fix.
var (
	HelpFix     = text("Patch an nginx config so that pages cannot get robots.txt refused")
	HelpFixLong = text("Patch an nginx config so that pages cannot get robots.txt refused, and so that every\n" +
		"refusal is a 429 with Retry-After. It prints a diff, and changes nothing without --write.")
	HelpFixLogStatus     = text("add $limit_req_status to the log format, which other programs may read")
	HelpFixEditGenerated = text("patch a file although its header says that a program writes it")
	HelpFixHost          = text("patch only the site of `HOST`")
	HelpFixCrawlerFile   = text("also keep pages from getting `PATH` refused (repeatable)")
	HelpFixWrite         = text("apply the patch, and keep a backup")
	HelpFixUndo          = text("restore the last backup, unless a file has been edited since")
	HelpFixBackupDir     = text("keep the backup under `DIR` (default: .crawlbrake-backup beside the config)")
	HelpFixTestCommand   = text("run `CMD` after writing, and roll back if it fails; empty for none (default: nginx -t, if " +
		"this machine's nginx loads the config)")
)
