package message

// The rule robots-disallows.
var (
	RobotsDisallowsSummary = text("robots.txt disallows the whole site, or its own sitemap, for a search crawler")
	RobotsDisallowsDetail  = text("It applies to the search engines of --crawlers. It is a note on a host that " +
		"seems not to be public, and a warning if only the sitemap is disallowed. A site that opens some pages with Allow " +
		"is not wholly disallowed.")
	RobotsDisallowsCost   = text("The crawler fetches no pages. They drop out of its search results, or appear without a description.")
	RobotsDisallowsRemedy = text("If the site should be found in search, remove or narrow that line. " +
		"A crawler follows the group with its own name, and \"User-agent: *\" only if it has none. " +
		"A group ends only after an Allow or Disallow line, not at a blank line or a Crawl-delay.")

	RobotsDisallowsSite = with3[string, Code, string](
		`robots.txt disallows the whole site for {crawler}: line {line} says "Disallow: {value}".`)
	RobotsDisallowsSitemap = with4[string, string, Code, string](
		`robots.txt declares the sitemap {sitemap}, but disallows it for {crawler}: line {line} says "Disallow: {value}".`)
	RobotsDisallowsSitemapCost   = text("The crawler does not read the sitemap, so it finds new and changed pages later.")
	RobotsDisallowsSitemapRemedy = with1[string](`Narrow that line, or add "Allow: {sitemap}" to the same group.`)
)

// The rule robots-hides-content.
var (
	RobotsHidesSummary = text("robots.txt disallows the home page's scripts or styles, or the sitemap's own URLs")
	RobotsHidesDetail  = text("It applies to the search engines of --crawlers, and to URLs on the same host. It is " +
		"a note on a host that seems not to be public.")
	RobotsHidesCost = text("A crawler renders a page without the scripts and styles that it may not fetch, so it " +
		"may see an empty page. It does not read a URL that is disallowed, even if a sitemap lists it.")
	RobotsHidesRemedy = text("Narrow that line, or add an Allow line for these URLs to the same group. If a page " +
		"should stay out of search, take it out of the sitemap.")
	RobotsHidesResources = with3[string, int, string]("Of the scripts and styles that {path} loads, robots.txt " +
		"disallows {count} for {crawler}.")
	RobotsHidesSitemapURLs = with3[string, int, string]("Of the URLs that {path} lists, robots.txt disallows " +
		"{count} for {crawler}.")
	RobotsHidesLine = with3[Code, string, string](`Line {line} says "Disallow: {value}", which covers {url}.`)
)
