// Package links reads the URLs that a page needs in order to be shown, and those that a sitemap lists.
// A text may be cut off. The URLs are returned as they are written.
package links

import (
	"bytes"
	"encoding/xml"
	"io"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// Resources returns the scripts and style sheets of an HTML page.
func Resources(page []byte) (found []string) {
	base := &url.URL{}
	tokens := html.NewTokenizer(bytes.NewReader(page))
	for tokens.Next() != html.ErrorToken {
		token := tokens.Token()
		attributes := map[string]string{}
		for _, attribute := range token.Attr {
			attributes[attribute.Key] = strings.TrimSpace(attribute.Val)
		}
		var link string
		switch relations := strings.Fields(strings.ToLower(attributes["rel"])); {
		case token.Data == "script":
			link = attributes["src"]
		case token.Data == "base", token.Data == "link" && slices.Contains(relations, "stylesheet"):
			link = attributes["href"]
		}
		parsed, err := url.Parse(link)
		switch {
		case link == "" || err != nil:
		case token.Data == "base":
			base = parsed
		case *base == url.URL{}:
			found = append(found, link)
		default:
			found = append(found, base.ResolveReference(parsed).String())
		}
	}
	return found
}

// InSitemap returns the pages of an XML sitemap, or the sitemaps of an index.
func InSitemap(text []byte) (pages, sitemaps []string) {
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil } // its URLs are ASCII
	for {
		token, err := decoder.Token()
		if err != nil {
			return pages, sitemaps
		}
		start, _ := token.(xml.StartElement)
		var entry struct {
			Location string `xml:"loc"`
		}
		switch name := start.Name.Local; {
		case name != "url" && name != "sitemap", decoder.DecodeElement(&entry, &start) != nil:
		case name == "url":
			pages = append(pages, strings.TrimSpace(entry.Location))
		default:
			sitemaps = append(sitemaps, strings.TrimSpace(entry.Location))
		}
	}
}

// OnSite returns the targets of those links of a document that stay on its site, each once.
func OnSite(document string, links []string, isOwnHost func(host string) bool) (targets []string) {
	seen := map[string]bool{}
	base := &url.URL{Path: document}
	for _, link := range links {
		u, err := base.Parse(link)
		if link == "" || err != nil || u.Opaque != "" || u.Host != "" && !isOwnHost(u.Hostname()) || seen[u.RequestURI()] {
			continue
		}
		seen[u.RequestURI()] = true
		targets = append(targets, u.RequestURI())
	}
	return targets
}
