package httpsigns

import (
	"regexp"
	"slices"
)

var (
	maintenanceName = regexp.MustCompile(`(?i)/(?:(?:site[-_]?|under[-_]?)?maintenance(?:[-_]?(?:mode|page|on))?|maint|weihu|` +
		`under[-_]?construction|50[3x]\.html)(?:\.\w+|/|/index\.\w+)?$`)

	// maintenancePhrase must be a whole part of a title, so that "Garden maintenance in Leeds" is none.
	maintenancePhrase = regexp.MustCompile(`(?i)^(?:` +
		`(?:(?:web ?site|site|system|server|scheduled|planned) )?maintenance(?: mode| page| in progress)?|` +
		`.*\b(?:(?:down|closed|offline|unavailable) for|undergoing|under|performing|doing)(?: some)?(?: scheduled| planned)? maintenance|` +
		`.*\b(?:under construction|be (?:right back|back soon|back shortly)|temporarily (?:unavailable|offline|down))|` +
		`(?:网站|站点|系统|服务器|停机)?(?:升级)?维护(?:通知|公告|页面)?|.*(?:维护中|升级中|建设中|正在维护|正在升级|已暂停|暂停访问)` +
		`)$`)
	titleParts = regexp.MustCompile(`\s*(?:[|–—·:,.!…_，。！：｜]| - )\s*`)
)

// IsMaintenancePath reports whether a path is named like a page that says that the site is down.
func IsMaintenancePath(path string) bool { return maintenanceName.MatchString(path) }

// SaysMaintenance reports whether a page's title, or a short text without one, says that the site is down.
func SaysMaintenance(body []byte) bool {
	const shortText = 300
	heading := Title(body)
	if heading == "" && len(body) <= shortText {
		heading = tags.ReplaceAllString(string(body), "|")
	}
	return slices.ContainsFunc(titleParts.Split(heading, -1), maintenancePhrase.MatchString)
}

var tags = regexp.MustCompile(`<[^>]*>|\n|\\n`)
