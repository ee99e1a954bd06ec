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
}

var unmodelledKinds = []unmodelledKind{
	{message.New("a Kubernetes Ingress or route"), nil,
		regexp.MustCompile(`(?m)^[\s-]*kind:\s*["']?(?:Ingress|IngressRoute|Middleware|HTTPRoute|Gateway|VirtualService|EnvoyFilter)\b`)},
	{message.New("a config of Envoy"), nil, regexp.MustCompile(`\benvoy\.filters\.|(?m)^\W*static_resources"?:`)},
	{message.New("Terraform code"), regexp.MustCompile(`\.(?:tf|tofu)(?:\.json)?$`), nil},
	{message.New("a config of Varnish"), regexp.MustCompile(`\.vcl$`), nil},
	{message.New("a config of IIS"), regexp.MustCompile(`(?i)\b(?:web|applicationhost)\.config$`), nil},
	{message.New("a config of lighttpd"), regexp.MustCompile(`lighttpd\.conf$`), nil},
	{message.New("a config of Caddy in JSON"), regexp.MustCompile(`(?i)caddy[^/\\]*\.json$`), nil},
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

var limitWords = regexp.MustCompile(`(?i)rate[-_. ]?(?:limit|based)|throttl|limit-(?:rp[sm]|connections)|dynamicIpSecurity|evasive`)

// addUnmodelled makes an unknown of each file in a folder that speaks of a limit. A repository has many that do not.
func (s *Set) addUnmodelled(files []*source.File) {
	for _, f := range files {
		if i := slices.IndexFunc(f.Lines(), limitWords.MatchString); i >= 0 {
			s.unread = append(s.unread,
				rules.Unknown{Reason: unmodelledKindOf(f).describe(f.Path), Place: f.Line(i + 1).Locate(), Remedy: sayTestLive()})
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
