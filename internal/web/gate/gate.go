// Package gate names what a site can test about a client before it serves a page.
package gate

import "regexp"

// Tests is a set of the things that a site looked at. It is empty if every client gets the same answer.
type Tests uint16

// The things that tell one client from another.
const (
	UserAgent Tests = 1 << iota
	Address
	Country
	Referer
	Cookie
	Language
	Password  // also an API key or a client certificate
	CDNHeader // a header that a CDN adds on the way to the origin
	Header    // any other header
	Unseen    // a value that the config does not show
)

// Has reports whether any of some tests is in the set.
func (t Tests) Has(some Tests) bool { return t&some != 0 }

// Only reports whether the set is not empty, and holds nothing but some tests.
func (t Tests) Only(some Tests) bool { return t != 0 && t&^some == 0 }

// headers is in order, since the first match counts.
var headers = []struct {
	name  *regexp.Regexp
	tests Tests
}{
	{regexp.MustCompile(`^(?:host|cf_visitor)$|_(?:host|port|proto|protocol|scheme|ssl|https)$`), 0},
	{regexp.MustCompile(`^user_agent$`), UserAgent},
	{regexp.MustCompile(`^referr?er$`), Referer},
	{regexp.MustCompile(`^cookie$`), Cookie},
	{regexp.MustCompile(`^accept_language$`), Language},
	{regexp.MustCompile(`country|continent`), Country},
	{regexp.MustCompile(`^cf_access_`), Password},
	{regexp.MustCompile(`^(?:cf|ali|eo)_|cdn|waf|cloudflare|cloudfront|fastly|akamai|amz_cf|fdid|^via$`), CDNHeader},
	{regexp.MustCompile(`_origin_|secret|custom|verify`), CDNHeader}, // the usual names of a secret that only the CDN knows
	{regexp.MustCompile(`auth|token|key|password`), Password},
}

// OfHeader says what a request header tells about the client. The name is in the form "accept_language".
func OfHeader(name string) Tests {
	for _, header := range headers {
		if header.name.MatchString(name) {
			return header.tests
		}
	}
	return Header
}
