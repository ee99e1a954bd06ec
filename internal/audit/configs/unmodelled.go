package configs

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// An unmodelledKind is a kind of config that can hold a limit, and that no package here reads.
type unmodelledKind struct {
	name       message.Message
	path, text *regexp.Regexp // one of them is nil
	// isCommon marks a kind that is mostly about other things than requests. A repository has many such files.
	isCommon bool
}

var unmodelledKinds = []unmodelledKind{
	{message.New("a Kubernetes Ingress or route"), nil,
		regexp.MustCompile(`(?m)^[\s-]*kind:\s*["']?(?:Ingress|IngressRoute|Middleware|HTTPRoute|Gateway|VirtualService|EnvoyFilter)\b`),
		true},
	{message.New("a config of Envoy"), nil, regexp.MustCompile(`\benvoy\.filters\.|(?m)^\W*static_resources"?:`), false},
	{message.New("Terraform code"), regexp.MustCompile(`\.(?:tf|tofu)(?:\.json)?$`), nil, true},
	{message.New("a config of Varnish"), regexp.MustCompile(`\.vcl$`), nil, false},
	{message.New("a config of IIS"), regexp.MustCompile(`(?i)\b(?:web|applicationhost)\.config$`), nil, false},
	{message.New("a config of lighttpd"), regexp.MustCompile(`lighttpd\.conf$`), nil, false},
	{message.New("a config of Caddy in JSON"), regexp.MustCompile(`(?i)caddy[^/\\]*\.json$`), nil, false},
}

// unmodelledKindOf returns nil for any other file.
func unmodelledKindOf(f *source.File) *unmodelledKind {
	isData := slices.Contains([]string{".yml", ".yaml", ".json", ""}, filepath.Ext(source.WithoutTemplateSuffix(f.Path)))
	for i, kind := range unmodelledKinds {
		if kind.path != nil && kind.path.MatchString(f.Path) || kind.text != nil && isData && kind.text.MatchString(f.Text) {
			return &unmodelledKinds[i]
		}
	}
	return nil
}

func (k *unmodelledKind) describe(path string) string {
	return message.Sprintf("The file %s is %s, which crawlbrake cannot check.", path, k.name())
}

var sayTestLive = message.New(`Test the live site with "crawlbrake probe", and read its access log with "crawlbrake logs".`)

var limitWords = regexp.MustCompile(`(?i)rate[-_. ]?(?:limit|based)|throttl|limit-(?:rp[sm]|connections)|dynamicIpSecurity|evasive|` +
	`user[-_]?agent`)

// addUnmodelled makes an unknown of each file in a folder that speaks of a limit or of crawlers. It names any other of a server.
func (s *Set) addUnmodelled(files []*source.File) {
	for _, f := range files {
		kind := unmodelledKindOf(f)
		if i := slices.IndexFunc(f.Lines(), limitWords.MatchString); i >= 0 {
			s.unread = append(s.unread, rules.Unknown{Reason: kind.describe(f.Path), Place: f.Line(i + 1).Locate(), Remedy: sayTestLive()})
		} else if !kind.isCommon {
			s.notices = append(s.notices, kind.describe(f.Path))
		}
	}
}

var mayBeForNginx = regexp.MustCompile(`(?m)^[\s-]*kind:\s*["']?Ingress\b`)

// refuseUnmodelled says what a file is. It keeps nginx's own error for an Ingress, whose controller may be nginx.
func refuseUnmodelled(f *source.File, nginxErr error) error {
	kind := unmodelledKindOf(f)
	switch {
	case kind == nil, nginxErr == nil:
		return nginxErr
	case mayBeForNginx.MatchString(f.Text):
		return fmt.Errorf("%w\n%s", nginxErr, sayTestLive())
	}
	return errors.New(message.Join(kind.describe(f.Path), sayTestLive()))
}
