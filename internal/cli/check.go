package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/report"
)

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [CONFIG...]",
		Short: message.Sprintf("Show what a web server's config tells search crawlers when its limits are full"),
		Long: message.Sprintf("Show what a web server's config tells search crawlers when its limits are full.") + "\n\n" +
			sayConfig() + "\n" +
			sayOtherServers() + "\n" + message.Sprintf("It may also be a Kubernetes ConfigMap, a Compose file or a robots.txt."),
		Example: "  crawlbrake check\n  nginx -T | crawlbrake check -\n" +
			"  crawlbrake check backup/etc/nginx --map /=backup --host example.com",
	}
	var in input
	in.addTo(cmd)
	cmd.Args = cobra.ArbitraryArgs
	in.addServerTo(cmd)
	in.addRobotsTo(cmd)
	var leave leaving
	leave.addTo(cmd)
	a.addRanges(cmd)
	a.addStateDir(cmd)
	format := addFormat(cmd, "sarif", "github")
	judge := addJudging(cmd, message.Sprintf("the search engines, or all, whose harm is an error and not a warning"))
	host := cmd.Flags().String("host", "", message.Sprintf("judge only the site that answers for `HOST`"))
	verbose := cmd.Flags().Bool("verbose", false, message.Sprintf("print every finding in full, with its cost and remedy"))

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if err := checkHost(*host); err != nil {
			return err
		}
		robots, err := in.loadRobots()
		if err != nil {
			return err
		}
		lists, err := a.rangeLists()
		if err != nil {
			return err
		}
		inputs, err := in.loadAll(a, args)
		if err != nil {
			return err
		}
		result := check.RunAll(inputs, check.Options{Host: *host, Crawlers: judge.engines, Robots: robots, Ranges: lists})
		if err := leave.apply(result); err != nil {
			return err
		}
		in.chooseForFix(inputs.Models, result)
		a.exit = result.ExitCode(judge.threshold)
		if format.value == "github" { // its notices are workflow commands too
			a.out.GitHub(result)
			return nil
		}
		defer a.notify(result.Notices) // they come after the answer
		switch format.value {
		case "json":
			return report.JSON(a.stdout, result)
		case "sarif":
			return report.SARIF(a.stdout, result, version())
		}
		a.out.Check(result, in.fixCommand()+a.rangesArgs(cmd), *verbose)
		return nil
	}
	return cmd
}

func checkHost(host string) error {
	if strings.ContainsAny(host, "/ ") {
		return errtext.Errorf("--host %s: give the name alone, as in example.com", host)
	}
	return nil
}

var sayConfig = message.New("CONFIG is nginx's main file, a site file, a snippet, a folder, a saved \"nginx -T\", or - for\n" +
	"standard input. Without it, the usual places of nginx, OpenResty, Tengine, BaoTa and 1Panel are tried.")

var sayOtherServers = message.New("It may be for Apache, Caddy, HAProxy or Traefik too. These are looked for if there is no nginx.")
