package analyse

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/logs/accesslog"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// mayBeNginx reports whether advice about nginx may fit the log.
func (a *analysis) mayBeNginx() bool {
	return a.Server == accesslog.Nginx || a.Server == accesslog.UnknownServer
}

// fitRemedies takes the advice about nginx out of the findings on another server's log, and says where that server's limits are.
func (a *analysis) fitRemedies() {
	for i := range a.Findings {
		f := &a.Findings[i]
		switch {
		case f.Rule == rules.CrawlerBlocked:
			f.Remedy = message.Join(rules.ForbiddenRemedy(), whereForbidden(a.Server))
		case a.mayBeNginx():
		case f.Rule == rules.CrawlerRefused && !isOfAds(f):
			f.Remedy = message.Join(message.Sprintf("Give search crawlers a budget that no one else can use, and that is large enough "+
				"for their crawl."), whereLimited(a.Server))
		case f.Rule == rules.CrawlerRefused:
			f.Remedy = message.Join(f.Remedy, whereLimited(a.Server))
		case f.Rule == rules.RobotsBlocked && f.Remedy == rules.RobotsBlockedLogRemedy():
			f.Remedy = message.Sprintf("Find what gave this answer: the application, a firewall or a rule against bots. " +
				"A robots.txt that is a static file keeps working when the application fails.")
		case f.Rule == rules.LimitNotLogged:
			f.Remedy = message.Sprintf("Log the requests for robots.txt.")
		case f.Rule.Fixable:
			f.Remedy = f.Rule.Remedy()
			f.Fixable = false
		}
	}
}

func whereLimited(server accesslog.Server) string {
	switch server {
	case accesslog.Apache:
		return message.Sprintf("In Apache, look at mod_evasive, mod_qos and ModSecurity, and at the backend.")
	case accesslog.LiteSpeed:
		return message.Sprintf("In LiteSpeed, look at Per Client Throttling and reCAPTCHA protection.")
	case accesslog.IIS:
		return message.Sprintf("In IIS, look at Dynamic IP Restrictions and the queue of the application pool.")
	case accesslog.HAProxy:
		return message.Sprintf(`In HAProxy, look at the "http-request deny" rules, their stick tables, and maxconn.`)
	case accesslog.Traefik:
		return message.Sprintf("In Traefik, look at the rateLimit, inFlightReq and ipAllowList middlewares.")
	case accesslog.Caddy:
		return message.Sprintf(`In Caddy, look at rate_limit and at the matchers of "respond".`)
	case accesslog.Envoy:
		return message.Sprintf("In Envoy, look at the rate limit and RBAC filters, and the circuit breakers.")
	case accesslog.Crawlbrake:
		return message.Sprintf("In crawlbrake's config, look at the search budget and at what is blocked.")
	}
	return message.Sprintf("Look at the rate limit and firewall rules of the CDN or load balancer, and at the origin server's own.")
}

func whereForbidden(server accesslog.Server) string {
	switch server {
	case accesslog.Nginx:
		return sayForbiddenInNginx()
	case accesslog.Apache:
		return sayForbiddenInApache()
	case accesslog.UnknownServer:
		return message.Join(sayForbiddenInNginx(), sayForbiddenInApache())
	}
	return whereLimited(server)
}

var sayForbiddenInNginx = message.New(`In nginx, "crawlbrake check" finds the rules and limits that send 403.`)

var sayForbiddenInApache = message.New("In Apache, the error log names the module: mod_evasive sends 403 at the end of a burst, and " +
	"ModSecurity when a rule matches.")
