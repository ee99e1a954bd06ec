package cli

import (
	"net/http"
	"net/netip"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim"
	"github.com/crawlbrake/crawlbrake/internal/audit/trace"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/report"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/endpoint"
)

func (a *app) traceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trace [CONFIG]",
		Short: message.Sprintf("Follow one request through a server's config, idle and with the limits full"),
		Long: message.Sprintf("Follow one request through a server's config, idle and with the limits full.") + "\n\n" + sayConfig() +
			"\n" +
			sayOtherServers(),
		Example: "  crawlbrake trace --host example.com --path /robots.txt --after /",
	}
	var in input
	var options trace.Options
	in.addTo(cmd)
	in.addServerTo(cmd)
	format, flags := addFormat(cmd), cmd.Flags()
	flags.StringVar(&options.Host, "host", "", message.Sprintf("the `HOST` asked for (default: the first site's)"))
	flags.StringVar(&options.Port, "port", "",
		message.Sprintf("the `PORT` asked on (default: 443, else 80, else any that serves the host)"))
	flags.StringVar(&options.Target, "path", endpoint.RobotsPath, message.Sprintf("the `PATH` and query, as sent"))
	flags.StringVar(&options.After, "after", "", message.Sprintf("fill the zones with requests for this `PATH` instead"))
	flags.StringVar(&options.Method, "method", http.MethodGet, message.Sprintf("the request's `METHOD`"))
	agent := flags.String("user-agent", "googlebot", message.Sprintf("a whole user agent, a search crawler's name, or browser"))
	client := flags.String("client", "", message.Sprintf("the `ADDRESS` that connects (default: one of that crawler's)"))
	headers := flags.StringArray("header", nil, message.Sprintf("a further request header (`\"NAME: VALUE\"`, repeatable)"))
	completeWith(cmd, "user-agent", append(crawler.SearchEngineIDs(), trace.Browser))

	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		options.Method = strings.ToUpper(options.Method)
		if !strings.HasPrefix(options.Target, "/") || options.After != "" && !strings.HasPrefix(options.After, "/") {
			return errtext.Errorf("--path and --after start with a slash, as in %s; the name goes in --host", endpoint.RobotsPath)
		}
		if err := checkHost(options.Host); err != nil {
			return err
		}
		options.Client, err = parseClient(*agent, *client)
		if err != nil {
			return err
		}
		options.Headers, err = parseHeaders(*headers)
		if err != nil {
			return err
		}
		set, err := in.read(a, args)
		if err != nil {
			return err
		}
		config, notices, err := set.One(options.Host)
		if err != nil {
			return err
		}
		a.notify(notices)
		result, err := trace.Run(config, options)
		if err != nil {
			return err
		}
		if format.value == "json" {
			return report.JSON(a.stdout, result)
		}
		a.out.Trace(result)
		return nil
	}
	return cmd
}

func parseClient(agent, address string) (client sim.Client, err error) {
	client = trace.ClientFor(agent)
	if address != "" {
		client.Address, err = netip.ParseAddr(address)
		if err != nil {
			return client, errtext.Errorf("--client %s is not an IP address", address)
		}
	}
	return client, nil
}

func parseHeaders(lines []string) (headers []sim.Header, err error) {
	for _, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		if !ok || name == "" || strings.EqualFold(name, "Host") || strings.EqualFold(name, "User-Agent") {
			return nil, errtext.Errorf(`--header %q: write "NAME: VALUE"; Host and User-Agent have flags of their own`, line)
		}
		headers = append(headers, sim.Header{Name: name, Value: strings.TrimSpace(value)})
	}
	return append(headers, trace.AcceptAnything), nil
}
