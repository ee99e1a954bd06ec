package analyse_test

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crawlbrake/crawlbrake/internal/audit/logs/accesslog"
	"github.com/crawlbrake/crawlbrake/internal/audit/logs/analyse"
	"github.com/crawlbrake/crawlbrake/internal/testutil/crawlertest"
	"github.com/crawlbrake/crawlbrake/internal/web/clientaddr"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/ranges"
	"github.com/crawlbrake/crawlbrake/internal/web/robots"
)

const (
	hour = time.Hour
	day  = 24 * hour
)

var epoch = time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)

// An actor makes requests.
type actor struct{ address, agent, host, tail string }

func claiming(name, address string) actor {
	return actor{address: address, agent: crawler.Find(name).UserAgent}
}

func (a actor) on(host string) actor { a.host = host + " "; return a }

func (a actor) logged(tail string) actor { a.tail = " " + tail; return a }

var (
	google   = claiming("Googlebot", "66.249.66.1")
	bing     = claiming("bingbot", "157.55.39.1")
	impostor = claiming("Googlebot", "203.0.113.66")
	baidu    = claiming("Baiduspider", "220.181.108.75")
	visitor  = actor{address: "192.0.2.1", agent: crawler.Browser.UserAgent}
)

// gets is the line of one request, at a time after epoch.
func (a actor) gets(at time.Duration, target string, status int) string {
	return fmt.Sprintf("%s%s - - [%s] \"GET %s HTTP/1.1\" %d 100 \"-\" %q%s\n", a.host, a.address, epoch.Add(at).
		Format("02/Jan/2006:15:04:05 -0700"), target, status, a.agent, a.tail)
}

// repeats is gets from one time up to another. A # in the target is a new number each time.
func (a actor) repeats(from, to, every time.Duration, target string, status int) string {
	var lines strings.Builder
	for at := from; at <= to; at += every {
		lines.WriteString(a.gets(at, strings.ReplaceAll(target, "#", fmt.Sprint(at.Milliseconds())), status))
	}
	return lines.String()
}

// A setting is the evidence at hand. The zero value has a current list for Googlebot and no DNS, a month after epoch.
type setting struct {
	googlebot    string
	dns          *crawlertest.Server
	later        time.Duration
	threeEngines bool // those that --crawlers has by default, in place of Googlebot alone
	robots       *robots.File
	since        time.Time
}

func (s setting) analyseLog(t *testing.T, lines ...string) *analyse.Report {
	t.Helper()
	if s.googlebot == "" {
		s.googlebot = "66.249.64.0/20"
	}
	library, err := ranges.Open(crawlertest.Ranges(t, map[string]string{"googlebot": s.googlebot}), "", slog.Default())
	if err != nil {
		t.Fatal(err)
	}
	verifier, clients := &crawler.Verifier{Ranges: library}, clientaddr.New(clientaddr.Local, "", nil, library)
	if s.dns != nil {
		verifier.DNS = crawler.NewDNS(s.dns.Address)
	}
	log, err := accesslog.Open([]string{"-"}, strings.NewReader(strings.Join(lines, "")),
		accesslog.Options{Clients: clients, Zone: time.UTC})
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	report, err := analyse.Analyse(t.Context(), log, analyse.NewIdentifier(verifier, clients, epoch.Add(30*day+s.later)),
		analyse.Options{Engines: s.engines(), Robots: s.robots, Since: s.since})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func analyseLog(t *testing.T, lines ...string) *analyse.Report {
	t.Helper()
	return setting{}.analyseLog(t, lines...)
}

// outcome lists the findings that are no notes, and a "?" for each unknown.
func outcome(r *analyse.Report) string {
	var words []string
	for _, f := range r.Findings {
		if severity := f.Severity.String(); severity != "note" {
			words = append(words, severity[:1]+":"+f.Rule.Name)
		}
	}
	for range r.Unknown {
		words = append(words, "?")
	}
	return strings.Join(words, " ")
}

// otherNotes leaves out the note that most of these logs get for being short.
func otherNotes(r *analyse.Report) string {
	isOnLength := func(note string) bool { return strings.Contains(note, "whole day") }
	return strings.Join(slices.DeleteFunc(slices.Clone(r.Notes), isOnLength), " ")
}

func identities(r *analyse.Report) string {
	var words []string
	for _, row := range r.Crawlers {
		words = append(words, fmt.Sprintf("%s:%s:%d", row.Name, row.Identity, row.Requests))
	}
	return strings.Join(words, " ")
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func (s setting) engines() []*crawler.Crawler {
	if s.threeEngines {
		return []*crawler.Crawler{crawler.Find("Googlebot"), crawler.Find("bingbot"), crawler.Find("Baiduspider")}
	}
	return crawler.SearchEngines()[:1]
}
