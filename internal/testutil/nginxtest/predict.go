package nginxtest

import (
	"cmp"
	"net/netip"
	"path/filepath"
	"testing"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/model"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/testutil/testprog"
)

// Compile builds the model of a folder's nginx.conf.
func Compile(tb testing.TB, dir string) *model.Config {
	tb.Helper()
	source, err := conf.Load(filepath.Join(dir, "nginx.conf"), conf.Options{})
	testprog.Must(tb, err)
	return model.Compile(source)
}

// Predict returns the model's answer to r once the zones are full of filler, or idle without one.
func Predict(config *model.Config, r Request, filler *Request) *model.Answer {
	paired := nginx.New(config)
	convert := func(r Request) (*sim.Site, *sim.Request) {
		route := sim.NewRouter(paired).Routes(r.Host)[0]
		request := &sim.Request{
			Client: sim.Client{UserAgent: r.UserAgent, Address: netip.MustParseAddr(cmp.Or(r.From, "127.0.0.1"))},
			Method: cmp.Or(r.Method, "GET"), Host: r.Host, Target: r.Target, Listen: route.Listen, RealHost: true, Traced: true,
		}
		for _, h := range r.Headers {
			request.Headers = append(request.Headers, sim.Header{Name: h[0], Value: h[1]})
		}
		return route.Site, request
	}
	session, world := paired.NewSession(), sim.Assuming(nil)
	var load sim.Load
	if filler != nil {
		site, request := convert(*filler)
		load = sim.Saturate(func(load sim.Load) *sim.Answer { return session.Ask(world, site, request, load) })
	}
	site, request := convert(r)
	return nginx.Native(session.Ask(world, site, request, load))
}
