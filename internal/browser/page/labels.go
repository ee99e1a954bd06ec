package page

import "github.com/crawlbrake/crawlbrake/internal/message"

// labels are the page's own sentences, by the names that its scripts use.
var labels = map[string]message.Message{
	"title":   message.New("crawlbrake: check a web server's config"),
	"heading": message.New("Does your rate limit shut out search crawlers?"),
	"lead": message.New("When a limit refuses robots.txt, Google can stop crawling the whole site. " +
		"Paste your config to see what crawlers get, and how to fix it."),
	"private": message.New("Your config stays on this device. " +
		"This page makes no network request, and its Content-Security-Policy forbids any."),
	"options": message.New("Advice that names an option, such as --robots, is for the crawlbrake command. This page has no such options."),

	"examples":     message.New("Examples:"),
	"blogExample":  message.New("A blog"),
	"baotaExample": message.New("BaoTa panel"),
	"busyExample":  message.New("A “server busy” page"),
	"botsExample":  message.New("A list of bots"),
	"config":       message.New("Config of nginx, Apache, Caddy, HAProxy or Traefik"),
	"clear":        message.New("Clear"),
	"undo":         message.New("Bring back my config"),
	"remove":       message.New("Remove"),
	"openFiles":    message.New("Open files"),
	"openFolder":   message.New("Open a folder"),
	"pasteHint":    message.New("Paste a config or the output of nginx -T here, or drop files or a folder."),
	"filesHint":    message.New("These files are checked together. You can add more, or press Clear to start again."),
	"sameName": message.New("A name was already in the list, so the later file is in a numbered folder, such as (2). Both were kept. " +
		"If one is an older version of the other, remove it."),
	"linksHint": message.New("A browser leaves out symbolic links, such as those in sites-enabled. " +
		"If your config has any, use the output of nginx -T."),
	"emptyTitle":  message.New("Paste your config to check it"),
	"emptyAdvice": message.New("The whole config gives the surest answer. Run this command on your server, then open the file here:"),

	"errorVerdict":   message.New("This config needs fixing"),
	"unknownVerdict": message.New("There is not enough here to tell"),
	"warningVerdict": message.New("No error was found, but there are warnings"),
	"cleanVerdict":   message.New("No error was found"),
	"roundBefore":    message.New("Now:"),
	"roundAfter":     message.New("After the patch:"),
	"roundAsks":      message.New("Request"),
	"roundLimit":     message.New("The limit is full"),
	"roundGets":      message.New("Answer"),
	"checkTab":       message.New("Findings"),
	"fixTab":         message.New("Patch"),
	"traceTab":       message.New("Trace a request"),
	"more":           message.New("Show more"),

	"showFix":      message.New("Show the patch"),
	"patchedFiles": message.New("Patched files"),
	"copy":         message.New("Copy"),
	"copied":       message.New("Copied"),
	"copyFailed":   message.New("The browser did not allow copying"),
	"download":     message.New("Download"),
	"downloadDiff": message.New("Download the diff"),
	"notUTF8":      message.New("This file is not UTF-8, so copying would damage it. The download keeps its encoding."),
	"nextSteps":    message.New("Keep a backup, and replace all of these files on your server. Then test the config and reload nginx:"),

	"host":      message.New("Host name or URL"),
	"firstSite": message.New("the first site"),
	"path":      message.New("Path"),
	"agent":     message.New("Who asks"),
	"browser":   message.New("A person's browser"),
	"trace":     message.New("Follow the request"),

	"working":    message.New("Working..."),
	"stop":       message.New("Stop"),
	"again":      message.New("Run it again"),
	"stopped":    message.New("It was stopped, so there is no result"),
	"failed":     message.New("This browser could not finish the work"),
	"unreadable": message.New("The browser could not read what you dropped"),
	"useButton":  message.New("Try the button that opens a folder, or paste the output of nginx -T."),
	"useCommand": message.New("The crawlbrake command is faster, and can read larger configs."),
}
