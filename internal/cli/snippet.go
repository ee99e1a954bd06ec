package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/report"
	"github.com/crawlbrake/crawlbrake/internal/serve/snippet"
)

func (a *app) snippetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "snippet " + strings.Join(snippet.Proxies, "|"),
		Short: message.Sprintf("Print the lines that put the limiter behind your own proxy"),
		Long: message.Sprintf("Print the lines that make nginx, Caddy or Traefik ask \"crawlbrake serve --forward-auth\" about each " +
			"request.\n" +
			"The comment at their top says where they go."),
		Example: "  crawlbrake snippet nginx > /etc/nginx/snippets/crawlbrake.conf\n" +
			"  crawlbrake snippet traefik --address crawlbrake:7429",
		ValidArgs: snippet.Proxies,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errtext.Errorf("name one proxy: %s", strings.Join(snippet.Proxies, ", "))
			}
			return nil
		},
	}
	var options snippet.Options
	format := addFormat(cmd)
	cmd.Flags().StringVar(&options.Address, "address", snippet.DefaultAddress,
		message.Sprintf("the proxy reaches crawlbrake at `HOST:PORT`"))
	cmd.Flags().Uint16Var(&options.SparePort, "spare-port", snippet.DefaultSparePort,
		message.Sprintf("Caddy or Traefik opens this `PORT` on loopback, to carry on while crawlbrake is down"))

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		text, err := snippet.For(strings.ToLower(args[0]), options)
		if err != nil {
			return err
		}
		if format.value == "json" {
			return report.JSON(a.stdout, struct {
				Snippet string `json:"snippet"`
			}{text})
		}
		_, err = io.WriteString(a.stdout, text)
		return err
	}
	return cmd
}
