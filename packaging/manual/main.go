// Command manual writes the man pages and shell completions into a package's usr/share, and prints the version.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/crawlbrake/crawlbrake/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manual DIR")
	}
	root := cli.Commands()
	if err := write(root, os.Args[1]); err != nil {
		log.Fatal(err)
	}
	fmt.Println(root.Version)
}

func write(root *cobra.Command, share string) error {
	man, bash := filepath.Join(share, "man/man1"), filepath.Join(share, "bash-completion/completions")
	zsh, fish := filepath.Join(share, "zsh/vendor-completions"), filepath.Join(share, "fish/vendor_completions.d")
	for _, dir := range []string{man, bash, zsh, fish} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	root.DisableAutoGenTag = true
	return errors.Join(
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "crawlbrake " + root.Version, Manual: "crawlbrake manual"}, man),
		root.GenBashCompletionFileV2(filepath.Join(bash, "crawlbrake"), true),
		root.GenZshCompletionFile(filepath.Join(zsh, "_crawlbrake")),
		root.GenFishCompletionFile(filepath.Join(fish, "crawlbrake.fish"), true),
	)
}
