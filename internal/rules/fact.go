package rules

import (
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
	"github.com/crawlbrake/crawlbrake/internal/web/robots"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

// A Fact is something that a command saw. The command fills in what it knows, and does not decide what that means.
// Each kind of fact is a struct that embeds a Scene.
type Fact interface{ scene() *Scene }

// A Scene says where a fact was seen, and whom it concerns.
type Scene struct {
	Source Source
	Server webserver.Kind
	// Crawler is who asked. It is nil for an ordinary visitor.
	Crawler *crawler.Crawler
	// OtherEngine is set if none of the search engines that the user chose can meet this. An error is then a warning.
	OtherEngine bool
	Site        Site
	URL         URL
	// Edit is nil unless the config that was read shows how to change what was seen.
	Edit Edit
}

func (s *Scene) scene() *Scene { return s }

// An Edit works out the lines that would reach a goal, or returns nil if no lines are safe.
// Only the package that reads a server's config can write such lines. A rule decides whether they are its remedy.
type Edit func(Goal) message.Message

// A Goal is what a rule wants of a config.
type Goal int

// The goals.
const (
	LetIn       Goal = iota // the crawler gets past the line that stops it
	ServeFile               // robots.txt is answered as a file, and not with a page
	SpareFiles              // pages cannot get robots.txt or another crawler file refused
	RefuseWell              // a refusal is a 429 with Retry-After, which no cache stores
	KeyByClient             // each client address has a budget of its own
)

func (s *Scene) edit(goal Goal) message.Message {
	if s.Edit == nil {
		return nil
	}
	return s.Edit(goal)
}

// standsForCrawlers reports whether a crawler would be told the same. A config is asked as each crawler, so what
// it tells only a visitor does not count. A live site cannot be asked from a crawler's address, so there it does.
func (s *Scene) standsForCrawlers() bool { return s.Crawler != nil || s.Source != FromConfig }

// Source is the kind of evidence that a fact comes from. It decides which remedies fit.
type Source int

// The sources.
const (
	FromConfig Source = iota
	FromProbe
	FromSurvey
	FromLog
	FromCrawlStats // Search Console's export, with no log of the same days
)

// A URL is what was asked for.
type URL struct {
	Path string
	Kind endpoint.Kind
	// RedirectedFrom is the crawler file that led here.
	RedirectedFrom string
	// Private marks a URL that crawlers have no business with, such as a login page.
	Private bool
	// PartOfSite marks a page that stands for one section, and not for the whole site.
	PartOfSite bool
	// AsksPassword marks a URL that only a client with a password gets.
	AsksPassword bool
	// MayNotExist marks a file that was asked for only because many sites have it.
	MayNotExist bool
}

// A Key is what a limit counts by.
type Key struct {
	Scene
	Zone string // empty unless a config was read
	// ChosenBy is a request header through which a client gets a new budget, or with Escapes none at all.
	ChosenBy string
	Escapes  bool
	// EscapesAs is the client whose user agent was seen to escape.
	EscapesAs *crawler.Crawler
	Sharing   Sharing
	// PerAddress and PerUserAgent are set if one crawler gets a budget for each.
	PerAddress, PerUserAgent bool
}

// Robots is a site's robots.txt, for one crawler.
type Robots struct {
	Scene
	File *robots.File
	// Sitemaps are the paths, with their queries, of those that File declares on this same site.
	Sitemaps []string
	// Links are the targets on this site that URL names: the scripts and styles of a page, or the pages of a sitemap.
	Links []string
}
