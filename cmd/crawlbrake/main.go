// Command crawlbrake finds and fixes rate limits that hurt search crawlers.
package main

import (
	"os"
	_ "time/tzdata" // Windows and a bare container have no zones for --time-zone

	"github.com/crawlbrake/crawlbrake/internal/cli"
)

func main() { os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
