// Command crawlbrake finds and fixes rate limits that hurt search crawlers.
package main

import (
	"os"

	"github.com/crawlbrake/crawlbrake/internal/cli"
)

func main() { os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
