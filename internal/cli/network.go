package cli

import (
	"log/slog"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/report"
	"github.com/crawlbrake/crawlbrake/internal/web/crawler"
	"github.com/crawlbrake/crawlbrake/internal/web/ranges"
)

// addNetwork adds the flags of a command that verifies crawlers.
func (a *app) addNetwork(cmd *cobra.Command) {
	cmd.PersistentFlags().StringVar(&a.network.Resolver, "resolver", "",
		message.Sprintf("ask the DNS server at `HOST:PORT` about crawlers"))
	a.addRanges(cmd)
}

func (a *app) addRanges(cmd *cobra.Command) {
	cmd.PersistentFlags().StringVar(&a.network.RangesDir, "ranges", "",
		message.Sprintf("read range lists such as googlebot.json from `DIR`, and take them as current"))
}

func (a *app) addStateDir(cmd *cobra.Command) {
	cmd.PersistentFlags().StringVar(&a.network.StateDir, "state-dir", "",
		message.Sprintf("keep fetched range lists in `DIR` (default: crawlbrake in the user's cache folder)"))
}

// verifier is for the commands that have addStateDir.
func (a *app) verifier() (*crawler.Verifier, error) {
	if cache, err := os.UserCacheDir(); a.network.StateDir == "" && err == nil {
		a.network.StateDir = filepath.Join(cache, "crawlbrake")
	}
	return a.network.Open(a.logger())
}

// rangeLists reads the lists that are on this machine. It fetches nothing.
func (a *app) rangeLists() (*ranges.Library, error) {
	verifier, err := a.verifier()
	if err != nil {
		return nil, err
	}
	return verifier.Ranges, nil
}

// rangesArgs repeats the flags that chose the range lists, for a command that is suggested.
func (a *app) rangesArgs(cmd *cobra.Command) (args string) {
	if a.network.RangesDir != "" {
		args += " --ranges " + report.ShellWord(a.network.RangesDir)
	}
	if cmd.Flags().Changed("state-dir") {
		args += " --state-dir " + report.ShellWord(a.network.StateDir)
	}
	return args
}

func (a *app) logger() *slog.Logger { return slog.New(slog.NewTextHandler(a.stderr, nil)) }
