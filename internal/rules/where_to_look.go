package rules

import (
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

// WhereLimited says where a server other than nginx keeps its limits.
func WhereLimited(server webserver.Kind) string {
	switch server {
	case webserver.Apache, webserver.HAProxy, webserver.Traefik, webserver.Caddy:
		return message.Join(settingsToSee(server), message.Sprintf(`"crawlbrake check" reads this server's config.`))
	}
	return settingsToSee(server)
}

func settingsToSee(server webserver.Kind) string {
	switch server {
	case webserver.Apache:
		return message.Sprintf("In Apache, look at mod_evasive, mod_qos and ModSecurity, and at the backend.")
	case webserver.LiteSpeed:
		return message.Sprintf("In LiteSpeed, look at Per Client Throttling and reCAPTCHA protection.")
	case webserver.IIS:
		return message.Sprintf("In IIS, look at Dynamic IP Restrictions and the queue of the application pool.")
	case webserver.HAProxy:
		return message.Sprintf(`In HAProxy, look at the "http-request deny" rules, their stick tables, and maxconn.`)
	case webserver.Traefik:
		return message.Sprintf("In Traefik, look at the rateLimit, inFlightReq and ipAllowList middlewares.")
	case webserver.Caddy:
		return message.Sprintf(`In Caddy, look at rate_limit and at the matchers of "respond".`)
	case webserver.Envoy:
		return message.Sprintf("In Envoy, look at the rate limit and RBAC filters, and the circuit breakers.")
	case webserver.Crawlbrake:
		return message.Sprintf("In crawlbrake's config, look at the search budget and at what is blocked.")
	}
	return message.Sprintf("Look at the rate limit and firewall rules of the CDN or load balancer, and at the origin server's own.")
}

// ForbiddenRemedy is for a 403 whose cause a log does not show.
func ForbiddenRemedy(server webserver.Kind) message.Message {
	remedy := message.New("Find the firewall, rate limit or user agent rule that sends 403, and let verified search crawlers " +
		"past it. To slow a crawler down, answer 429.")
	inNginx := message.New(`In nginx, "crawlbrake check" finds the rules and limits that send 403.`)
	inApache := message.New("In Apache, the error log names the module: mod_evasive sends 403 at the end of a burst, and " +
		"ModSecurity when a rule matches.")
	switch server {
	case webserver.Nginx:
		return message.Then(remedy, inNginx)
	case webserver.Apache:
		return message.Then(remedy, inApache)
	case webserver.Unknown, webserver.Crawlbrake: // what crawlbrake blocks is no fault, so the 403 is its origin's
		return message.Then(remedy, message.Then(inNginx, inApache))
	}
	return message.Then(remedy, func() string { return WhereLimited(server) })
}
