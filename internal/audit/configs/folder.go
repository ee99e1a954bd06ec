package configs

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/nginx"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/web/webserver"
)

// maxSniffed is how much of a file may show whose it is.
const maxSniffed = 1 << 20

// contentSuffix names the files of a website or a repository that are no server's config.
var contentSuffix = regexp.MustCompile(`(?i)(?:~|\.(?:bak|old|orig|save|disabled|dpkg-\w+|rpm\w+|md|rst|html?|css|log|diff|patch|` +
	`php|[cm]?js|tsx?|py|rb|go|sh|map|svg|png|jpe?g|gif|webp|ico|woff2?|ttf|pdf|zip|gz|mp[34]))$`)

// addFolder gives each server its files, and nginx the rest.
func (s *Set) addFolder(folder string, load nginxLoader) error {
	isClaimed := map[string]bool{}
	var unmodelled []*source.File
	before := len(s.claimed)
	err := source.Walk(s.options.Files(), folder, func(path string, err error) error {
		name := filepath.Base(path)
		if err != nil || contentSuffix.MatchString(name) || strings.HasPrefix(name, ".") && !strings.HasPrefix(name, ".htaccess") {
			return nil //nolint:nilerr // nginx's loader names what cannot be read
		}
		text, _ := source.ReadStart(s.options.Files(), path, maxSniffed) // the name may be enough
		f := source.NewFile(path, text)
		if server := s.claimant(f); server != nil {
			s.claimed = append(s.claimed, claim{server: server, path: path})
			isClaimed[path] = !conf.HoldsBundle(path, f.Text)
		} else if unmodelledKindOf(f) != nil {
			unmodelled = append(unmodelled, f)
		}
		return nil
	})
	if err != nil {
		return err
	}
	hasOthers := len(s.claimed) > before
	if !s.options.includes(webserver.Nginx) {
		if !hasOthers {
			return errtext.Errorf("found no config for --server %s in %s; name the file itself", s.options.Server, folder)
		}
		return nil
	}

	err = s.addNginx(load, func(path string) bool { return isClaimed[path] })
	_, isAbsent := errors.AsType[*conf.NoConfig](err)
	switch foreign, isForeign := errors.AsType[*conf.Foreign](err); {
	case err == nil && len(unmodelled) > 0:
		config := s.nginx[len(s.nginx)-1].Source
		unmodelled = slices.DeleteFunc(unmodelled, func(f *source.File) bool { return config.Covers(f.Path) })
	case isForeign && hasOthers:
		s.unread = append(s.unread, nginx.UnknownOf(foreign.Skipped))
	case isAbsent && hasOthers:
	case isAbsent && len(unmodelled) > 0:
		return refuseUnmodelled(unmodelled[0], err)
	case err != nil:
		return err
	}
	s.addUnmodelled(unmodelled)
	return nil
}
