package fix

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/crawl"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
)

// variantsOf returns passes for the other clients that a site's keys tell apart: by method, address, header or cookie.
func variantsOf(c *crawl.Simulator, server *model.Server, pass *crawl.Pass) (variants []*crawl.Pass) {
	base := *pass.Request(crawl.Probe{})
	var known []sim.Request
	add := func(request sim.Request) {
		isKnown := slices.ContainsFunc(known, func(other sim.Request) bool {
			return other.Method == request.Method && other.Client == request.Client && slices.Equal(other.Headers, request.Headers)
		})
		if !isKnown {
			known = append(known, request)
			variants = append(variants, c.Variant(pass, request))
		}
	}
	head := base
	head.Method = http.MethodHead
	add(head)
	for scope := range server.All() {
		if trusted := scope.RealIP.Trusted.Items; len(trusted) > 0 && trusted[0].IsValid() {
			proxied := withInput(base, "http_"+scope.RealIP.Header(), sim.ForgedAddress)
			proxied.Address = trusted[0].Addr()
			add(proxied)
		}
		for limit := range scope.Limits() {
			for _, input := range limit.Zone.KeyInputs() {
				for _, value := range append(slices.Clip(input.Examples), sim.ForgedAddress) {
					add(withInput(base, input.Name, value))
				}
			}
		}
	}
	return variants
}

// withInput returns a request in which one of nginx's variables has a value, if a client can choose that.
func withInput(request sim.Request, variable, value string) sim.Request {
	header, isHeader := strings.CutPrefix(variable, "http_")
	cookie, isCookie := strings.CutPrefix(variable, "cookie_")
	address, err := netip.ParseAddr(value)
	switch {
	case header == "user_agent":
		request.UserAgent = value
	case isCookie:
		request.Headers = append([]sim.Header{{Name: "Cookie", Value: cookie + "=" + value}}, request.Headers...)
	case isHeader && header != "host":
		name := strings.ReplaceAll(header, "_", "-")
		request.Headers = slices.DeleteFunc(slices.Clone(request.Headers), func(h sim.Header) bool {
			return strings.EqualFold(strings.ReplaceAll(h.Name, "_", "-"), name)
		})
		request.Headers = append(request.Headers, sim.Header{Name: http.CanonicalHeaderKey(name), Value: value})
	case strings.HasSuffix(variable, "remote_addr") && err == nil:
		request.Address = address
	}
	return request
}
