// Package sim is all that check and trace know of a web server: a Model that answers requests as the server would.
//
// Each server has a folder that reads its files and implements Model. A backend is taken to answer 200. What the files
// cannot tell is never guessed in silence. It becomes an Assumption, which is tried both ways, or a Problem.
package sim

import (
	"net/netip"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

// A Model answers requests as one server would with one config.
type Model interface {
	Config() *Config
	// Sites returns the same sites on each call, each with its position as its Index.
	Sites() []*Site
	// Select returns the site that answers for a host on one of the sites' Listens, or nil.
	// named is false if the site is only the default there.
	Select(listen Listen, host string) (site *Site, named bool)
	Distinctions(*Site) Distinctions
	// AddressRules returns all that treats client addresses differently. A regex is searched only within the given networks.
	AddressRules(within []netip.Prefix) []AddressRule
	// Ask answers one request while the limits hold a load. It must give the same answer each time in the same World.
	Ask(w *World, site *Site, request *Request, load Load) *Answer
	// Mend returns the lines that would fulfil a wish. If it returns nil, or a message that is empty, the rule's own remedy stands.
	// It is called for each fault, so its work belongs inside the message.
	Mend(Wish) message.Message
}

// A Config says what a Model was read from.
type Config struct {
	Server webserver.Kind
	Name   string         // as shown to the user
	Files  []*source.File // the first is the main one
	// FileSystem is where a File answer is read from.
	FileSystem source.FileSystem
	// Notices are choices made in reading, for the user to confirm.
	Notices []string
	// Problems could change the answer to any request.
	Problems []Problem
	// NotSeen is set if the files are only a part of a config. It says in a whole sentence what the rest could add.
	NotSeen string
	// NoSite says in whole sentences why the files give no site, if they give none.
	NoSite string
}

// A Site is a part of a config that answers for some hosts.
type Site struct {
	Index int
	At    Line
	// Name is what the user calls it. A site with no name that the public would use is a CatchAll: see Unnamed.
	Name     string
	CatchAll bool
	// IsTemplated is set if the Name has a placeholder, and so may stand for any host.
	IsTemplated bool
	// Hosts are the names under which it is asked, at least one. Any two that it may treat differently must both be here.
	Hosts []string
	// Listens has at least one. The site is asked on the first with TLS and on the first without, so the others must act alike.
	Listens []Listen
	// Limits are those that can apply to it, or nil for those that the crawl meets. DryRuns are those of them that refuse nothing there.
	Limits, DryRuns []*Limit
	Proxy           Proxy
	// Shadowed is set if other sites take all of its requests, unless the Hidden lines give it further names.
	Shadowed bool
	Hidden   []Problem
	// Unloadable is set if the server would not start on these lines, so that the real config must differ.
	Unloadable *Problem
	// Generator says how to change the site's file, if a program writes it.
	Generator message.Message
}

// Is reports whether two sites are one, although either may be a copy for one host.
func (s *Site) Is(other *Site) bool { return s.Index == other.Index }

// StrangerHost is a name that no site has, so it reaches the default one.
const StrangerHost = "unnamed.invalid"

// Unnamed returns the Name of a CatchAll.
func Unnamed(at Line) string { return message.Sprintf("the server at %s", at.Place()) }

// IsPublicName reports whether the public could use a host name.
func IsPublicName(name string) bool {
	_, err := netip.ParseAddr(name)
	return strings.Contains(name, ".") && err != nil
}

// A Proxy is what a config shows of a proxy or a CDN in front of a site.
type Proxy struct {
	// Trusted are the peers whose word on the client's address is taken. They give it in Header, or else by the PROXY protocol.
	Trusted []netip.Prefix
	Header  string
	// IsLikely is set if the config reads a header that only a proxy sends.
	IsLikely bool
}

// Distinctions are what a site tells apart, beside user agents and addresses. Every user agent of each crawler is asked anyway.
type Distinctions struct {
	// Paths are texts that the site looks for in a request's target, such as "/api/", ".php" or "/?s=x".
	Paths []string
	// AddressHeaders are those in which a key looks for the client's address. Each request has them, as if from a proxy.
	AddressHeaders []string
	// CDNAddressHeaders and CDNHeaders are the others that the site reads, and that a CDN would add. They are sent if the site
	// lets in more crawlers with them. Each of the CDNHeaders has a value that the site looks for.
	CDNAddressHeaders []string
	CDNHeaders        []Header
}

// A Line is a place in a config. Lines are compared with ==.
type Line interface {
	// Place returns "file:line".
	Place() string
	Locate() rules.Place
}

// Locate returns where a line stands, or nowhere for nil.
func Locate(line Line) rules.Place {
	if line == nil {
		return rules.Place{}
	}
	return line.Locate()
}

// A Problem is something wrong or unknowable at one line. It rules out an all-clear.
type Problem struct {
	At     Line
	Reason string // whole sentences
	Advice string // how to settle it; empty for the usual advice: to probe the site, or to accept the line with a comment
	// IsPresumedEmpty marks an include that is taken to match no file, and so is no unknown.
	IsPresumedEmpty bool
	// Cause and Subject are for a model that must tell its problems apart.
	Cause   Cause
	Subject string
}

// Cause is a model's own kind of Problem.
type Cause int
