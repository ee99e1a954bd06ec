package sim

import "slices"

// A Route is a way to reach a site.
type Route struct {
	Site   *Site
	Listen Listen
	Named  bool // the site names the host, and is not just the default
}

// A Router finds the sites of a Model by their hosts.
type Router struct {
	Model
	// Listens has each address and port once.
	Listens []Listen
}

// NewRouter returns the Router of a model.
func NewRouter(model Model) *Router {
	r := &Router{Model: model}
	isListed := map[[2]string]bool{}
	for _, site := range model.Sites() {
		for _, l := range site.Listens {
			if key := [2]string{l.Address, l.Port}; !isListed[key] {
				isListed[key] = true
				r.Listens = append(r.Listens, l)
			}
		}
	}
	return r
}

// Routes returns where a host is served, HTTPS first. The default sites count only if no site names the host.
func (r *Router) Routes(host string) (routes []Route) {
	for _, l := range r.Listens {
		if site, named := r.Select(l, host); site != nil {
			routes = append(routes, Route{site, l, named})
		}
	}
	if slices.ContainsFunc(routes, isNamed) {
		routes = slices.DeleteFunc(routes, func(route Route) bool { return !route.Named })
	}
	rank := func(route Route) int { return -slices.Index([]string{"80", "443"}, route.Listen.Port) }
	slices.SortStableFunc(routes, func(a, b Route) int { return rank(a) - rank(b) })
	return routes
}

// Names reports whether some site names a host.
func (r *Router) Names(host string) bool { return slices.ContainsFunc(r.Routes(host), isNamed) }

func isNamed(route Route) bool { return route.Named }
