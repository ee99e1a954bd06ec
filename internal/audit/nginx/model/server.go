package model

import (
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
)

// A port is one address and port, with the servers that share it.
type port struct {
	sim.Listen
	names    nameTable[*Server]
	regexes  []*Server
	fallback *Server
}

func (c *compiler) newServer(s *Scope) {
	s.Server = &Server{Scope: s}
	c.Servers = append(c.Servers, s.Server)
}

func (c *compiler) serverDirective(server *Server, d *conf.Directive, name string) bool {
	switch name {
	case "listen":
		server.Listens = append(server.Listens, parseListen(d))
	case "server_name":
		for _, name := range arguments(d, 0) {
			if pattern, ok := strings.CutPrefix(name, "~"); ok {
				server.regexNames = append(server.regexNames, c.regex(pattern, strings.ToLower(pattern) != pattern))
			} else if !conf.HasPlaceholder(name) {
				name = strings.ToLower(name)
			}
			server.Names = append(server.Names, name)
		}
	default:
		return false
	}
	return true
}

func parseListen(d *conf.Directive) sim.Listen {
	l := sim.Listen{Address: d.Arg(0), Port: "80"}
	_, err := strconv.Atoi(l.Address)
	switch i := strings.LastIndexByte(l.Address, ':'); {
	case strings.HasPrefix(l.Address, "unix:"):
		l.Port = ""
	case err == nil, i < 0 && conf.HasPlaceholder(l.Address):
		l.Address, l.Port = "*", l.Address
	case i > strings.LastIndexByte(l.Address, ']'):
		l.Address, l.Port = l.Address[:i], l.Address[i+1:]
	}
	if l.Address == "0.0.0.0" {
		l.Address = "*"
	}
	for _, option := range arguments(d, 1) {
		l.TLS = l.TLS || strings.HasPrefix(option, "ssl") || option == "quic"
		l.Default = l.Default || option == "default_server" || option == "default"
		l.ProxyProtocol = l.ProxyProtocol || option == "proxy_protocol"
	}
	l.TLS = l.TLS || l.Port == "443"
	return l
}

func (s *Server) primaryName() string {
	if len(s.Names) == 0 {
		return ""
	}
	return strings.TrimPrefix(s.Names[0], ".")
}

func (c *compiler) indexServers() {
	c.ports = map[[2]string]*port{}
	for _, server := range c.Servers {
		if len(server.Listens) == 0 {
			server.Listens = []sim.Listen{{Address: "*", Port: "80"}}
		}
		for _, l := range server.Listens {
			p := c.ports[[2]string{l.Address, l.Port}]
			if p == nil {
				p = &port{Listen: l, fallback: server}
				c.ports[[2]string{l.Address, l.Port}] = p
				c.Listens = append(c.Listens, l)
			}
			if l.Default && !p.Default {
				p.fallback = server
				p.Default = true
			}
			for _, name := range server.Names {
				if !strings.HasPrefix(name, "~") {
					p.names.add(strings.ToLower(name), server, true)
				}
			}
			if len(server.regexNames) > 0 {
				p.regexes = append(p.regexes, server)
			}
		}
	}
}

// Select returns the server that answers for a host on one of the Listens,
// and whether it names the host or is only the default.
func (c *Config) Select(l sim.Listen, host string) (server *Server, named bool) {
	p, host := c.ports[[2]string{l.Address, l.Port}], bareHost(host)
	if server, ok := p.names.find(host); ok {
		return server, true
	}
	for _, server := range p.regexes {
		if slices.ContainsFunc(server.regexNames, func(re *regex) bool { return re.match(host).groups != nil }) {
			return server, true
		}
	}
	return p.fallback, false
}

// A Route is a way to reach a server.
type Route struct {
	Server *Server
	Listen sim.Listen
	Named  bool // the server names the host, and is not just the default
}

// Routes returns where a host is served, HTTPS first. The default servers
// count only if no server names the host.
func (c *Config) Routes(host string) []Route {
	var routes []Route
	for _, l := range c.Listens {
		server, named := c.Select(l, host)
		routes = append(routes, Route{server, l, named})
	}
	if slices.ContainsFunc(routes, func(r Route) bool { return r.Named }) {
		routes = slices.DeleteFunc(routes, func(r Route) bool { return !r.Named })
	}
	rank := func(r Route) int { return -slices.Index([]string{"80", "443"}, r.Listen.Port) }
	slices.SortStableFunc(routes, func(a, b Route) int { return rank(a) - rank(b) })
	return routes
}

// captureServerName sets the captures of a regex server_name, if that is what matched.
func (e *evaluator) captureServerName() {
	if len(e.request.server.regexNames) == 0 {
		return
	}
	host := bareHost(e.request.Host)
	var plain nameTable[bool]
	for _, name := range e.request.server.Names {
		plain.add(name, true, !strings.HasPrefix(name, "~"))
	}
	if _, ok := plain.find(host); ok {
		return
	}
	for _, re := range e.request.server.regexNames {
		matches := e.exec(re, value{text: host, from: sim.FromHost}, e.request.server.Block)
		if matches {
			return
		}
	}
}
