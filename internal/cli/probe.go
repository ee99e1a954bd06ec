package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/crawlbrake/crawlbrake/internal/audit/probe"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/report"
)

func (a *app) probeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "probe URL",
		Short: message.HelpProbe(),
		Long:  message.HelpProbeLong(),
		Example: "  crawlbrake probe https://example.com/ --i-own-this-site\n" +
			"  crawlbrake probe https://example.com/ --i-own-this-site --resolve example.com:443:192.0.2.1",
		Args: takes(1, 1),
	}
	var options probe.Options
	flags := cmd.Flags()
	bounds := probe.DefaultBounds
	flags.BoolVar(&options.Owned, "i-own-this-site", false, message.HelpProbeOwned())
	flags.StringArrayVarP(&options.Headers, "header", "H", nil, message.HelpProbeHeader())
	flags.StringArrayVar(&options.Resolve, "resolve", nil, message.HelpProbeResolve())
	flags.BoolVar(&options.Insecure, "insecure", false, message.HelpProbeInsecure())
	flags.IntVar(&options.Bounds.Requests, "max-requests", bounds.Requests, message.HelpProbeMaxRequests())
	flags.IntVar(&options.Bounds.Rate, "max-rate", bounds.Rate, message.HelpProbeMaxRate())
	flags.DurationVar(&options.Bounds.Time, "max-time", bounds.Time, message.HelpProbeMaxTime())
	format := addFormat(cmd)
	judge := addJudging(cmd, message.HelpProbeCrawlers())

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.URL = args[0]
		options.Crawlers = judge.engines
		run, err := probe.New(options)
		if err != nil {
			return err
		}
		ctx, release := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer release()
		stopProgress := a.showProgress(run.Progress)
		result := run.Run(ctx)
		stopProgress()
		a.exit = judge.exitCode(result.Findings, result.Unknown)
		if format.value == "json" {
			return report.JSON(a.stdout, result)
		}
		a.out.Probe(result)
		return nil
	}
	return cmd
}
