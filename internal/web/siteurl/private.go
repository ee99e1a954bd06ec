package siteurl

import (
	"regexp"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// privateHost matches the labels of hosts that are for tests, for staff or for files.
var privateHost = regexp.MustCompile(`(?:^|[.-])(?:stag(?:e|ing)|stg|dev|develop(?:ment)?|test(?:ing)?|pre(?:view|prod)?|beta|uat|qa|` +
	`draft|demo|sandbox|admin|api|internal|intranet|origin|cdn|static|assets|img|files|(?:next)?cloud|(?:web)?mail|git|ci)\d*[.-]`)

// Subdomain returns the part of a host before its registered domain, with the last dot.
func Subdomain(host string) string {
	domain, _ := publicsuffix.EffectiveTLDPlusOne(host) // without a domain, all of the host counts
	return strings.TrimSuffix(host, domain)
}

// SeemsPrivate reports whether a subdomain, with its last dot, suggests a site that is not meant for search.
func SeemsPrivate(subdomain string) bool { return privateHost.MatchString(subdomain) }
