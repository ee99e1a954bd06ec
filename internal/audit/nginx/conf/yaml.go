package conf

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
)

var (
	// No nginx directive ends in a colon, so the first line that is no comment or tag tells YAML.
	yamlStart = regexp.MustCompile(`^(?:[ \t]*(?:#.*|\{[{%].*)?\r?\n)*(?:---\s|%YAML|(?:- +)?["']?[\w./-]+["']?:\s)`)

	ingressYAML   = regexp.MustCompile(`(?m)^[\s-]*kind:\s*["']?Ingress\b|nginx\.ingress\.kubernetes\.io/|^\s*limit-req-status-code:`)
	configMapYAML = regexp.MustCompile(`(?m)^[\s-]*kind:\s*["']?ConfigMap\b`)
	manifestYAML  = regexp.MustCompile(`(?m)^apiVersion:`)
	composeYAML   = regexp.MustCompile(`(?m)^services:`)
	discourseYAML = regexp.MustCompile(`(?m)^run:\s*\n\s*- (?:file|replace|exec):|^\s*- "?templates/web\.`)
)

// refuseYAML returns an error that says how to get the nginx config out of a YAML file, or nil for other text.
func refuseYAML(path, text string) error {
	text = strings.TrimPrefix(text, bom)
	if !yamlStart.MatchString(text) {
		return nil
	}
	switch {
	case ingressYAML.MatchString(text):
		return errtext.Errorf("The file %s is YAML for a Kubernetes Ingress, not an nginx config. "+
			"Give the config that the controller makes from it: kubectl exec -n NAMESPACE CONTROLLER_POD -- nginx -T | crawlbrake check -",
			path)
	case configMapYAML.MatchString(text):
		return errtext.Errorf("The file %s is a Kubernetes ConfigMap in YAML, not an nginx config. Give the config that is inside it: "+
			"kubectl get configmap NAME -o jsonpath='{.data.nginx\\.conf}' | crawlbrake check -", path)
	case manifestYAML.MatchString(text):
		return errtext.Errorf("The file %s is a Kubernetes manifest in YAML, not an nginx config. Give the config that the pod loads: "+
			"kubectl exec POD -- nginx -T | crawlbrake check -", path)
	case composeYAML.MatchString(text):
		return errtext.Errorf("The file %s is a Compose file in YAML, not an nginx config. Give the config that the container loads: "+
			"docker compose exec -T SERVICE nginx -T | crawlbrake check -", path)
	case discourseYAML.MatchString(text):
		return errtext.Errorf("The file %s is a Discourse container template in YAML, not an nginx config. "+
			"Give the config that the container loads: docker exec app nginx -T | crawlbrake check -", path)
	}
	return errtext.Errorf("The file %s is YAML, not an nginx config. Give the config that is made from it, as in: "+
		"nginx -T | crawlbrake check -", path)
}

func hasYAMLSuffix(path string) bool {
	return slices.Contains([]string{".yml", ".yaml"}, strings.ToLower(filepath.Ext(source.WithoutTemplateSuffix(path))))
}
