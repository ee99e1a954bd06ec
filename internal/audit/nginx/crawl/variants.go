package crawl

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
)

// strangerAddress is reserved for testing, and is none of the clients' own.
const strangerAddress = "198.19.9.9"

// Variants returns passes for the other clients that a site's keys tell apart: by method, address, header or cookie.
// Each has visited only the pages that stand for the whole site.
func (c *Simulator) Variants(pass *Pass) (variants []*Pass) {
	add := func(base model.Request) {
		isKnown := slices.ContainsFunc(variants, func(other *Pass) bool {
			return other.base.Method == base.Method && other.base.Client == base.Client && slices.Equal(other.base.Headers, base.Headers)
		})
		if isKnown {
			return
		}
		variant := *pass
		variant.base = base
		variant.Visits = []*Visit{c.Visit(&variant, c.probe("/")), c.Visit(&variant, c.probe(SomePage))}
		variants = append(variants, &variant)
	}
	head := pass.base
	head.Method = http.MethodHead
	add(head)
	for scope := range pass.Site.Server.All() {
		if trusted := scope.RealIP.Trusted.Items; len(trusted) > 0 && trusted[0].IsValid() {
			proxied := withInput(pass.base, "http_"+scope.RealIP.Header(), strangerAddress)
			proxied.Address = trusted[0].Addr()
			add(proxied)
		}
		for limit := range scope.Limits() {
			for _, input := range c.KeyInputs(limit.Zone) {
				for _, value := range append(slices.Clip(input.Examples), strangerAddress) {
					add(withInput(pass.base, input.Name, value))
				}
			}
		}
	}
	return variants
}

// withInput returns a request in which one of nginx's variables has a value, if a client can choose that.
func withInput(request model.Request, variable, value string) model.Request {
	header, isHeader := strings.CutPrefix(variable, "http_")
	cookie, isCookie := strings.CutPrefix(variable, "cookie_")
	address, err := netip.ParseAddr(value)
	switch {
	case header == "user_agent":
		request.UserAgent = value
	case isCookie:
		request.Headers = append([]model.Header{{Name: "Cookie", Value: cookie + "=" + value}}, request.Headers...)
	case isHeader && header != "host":
		name := strings.ReplaceAll(header, "_", "-")
		request.Headers = slices.DeleteFunc(slices.Clone(request.Headers), func(h model.Header) bool {
			return strings.EqualFold(strings.ReplaceAll(h.Name, "_", "-"), name)
		})
		request.Headers = append(request.Headers, model.Header{Name: http.CanonicalHeaderKey(name), Value: value})
	case strings.HasSuffix(variable, "remote_addr") && err == nil:
		request.Address = address
	}
	return request
}
