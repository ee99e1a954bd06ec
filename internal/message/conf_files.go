package message

// What else a folder holds.
var (
	ConfFurtherMain             = with1[string]("The file {path} is another main config file.")
	ConfJudgedThoughNotIncluded = with2[int, string](
		"Nothing includes {count} site file with a limit, so it was checked as if the http "+
			"block did: {paths}.",
		"Nothing includes {count} site files with limits, so they were checked as if the "+
			"http block did: {paths}.")
	ConfSkippedLimit = with1[string]("The file {path} holds a limit that was not checked, because no config here includes " +
		"it. Name the config that does, or use --map.")
	ConfSkippedUnparsed = with2[string, string](
		"The main config file {path} was not checked, because it cannot be read ({error}).")
	CLIRestLeftOut = with2[int, string](
		"This command leaves out {count} file of the folder. Run it again with the name of "+
			"that file: {paths}.",
		"This command leaves out {count} files of the folder. Run it again with the name of "+
			"each: {paths}.")
)

// Templates.
var (
	ConfUnusedVar = with1[string]("The value of --var {name} was not used, because no placeholder or simple condition " +
		"has that name.")
	CheckConditionTrue   = with1[string](`"{condition}" is true`)
	CheckConditionFalse  = with1[string](`"{condition}" is false`)
	CheckWhenRendered    = with1[string]("This happens when, in the template, {conditions}.")
	CheckTemplateDecides = with1[string](
		"There is an error when, in the template, {conditions}. Give the real values with " +
			"--var NAME=VALUE, or check the rendered file.")
	UnlessListed     = with1[string]("This does not apply if the crawler is in the list from which the template fills ${variable}.")
	AssumedListed    = with1[string]("The client is in the list from which the template fills ${variable}.")
	AssumedNotListed = with1[string]("The client is not in the list from which the template fills ${variable}.")
	ModelMacroLines  = with1[string]("The template {path} has lines in a macro, so it is not known where they apply.")
	ModelOddLines    = with1[string]("The file {path} has lines that are not nginx directives.")
	ModelOddLimit    = with1[string](`The line "{directive}" seems to hold a placeholder. If it does not, nginx refuses the line.`)
)

// Files that are not in a form that nginx reads.
var (
	ConfTemplateUnread = with2[string, Code]("The file {path} is a template that crawlbrake cannot read at line {line}.")
	ConfNotNginx       = with2[string, Code]("The file {path} was not checked, because line {line} is not nginx syntax.")
	ConfBinary         = with1[string]("The file {path} was not checked, because it is binary, encrypted or UTF-16, which nginx " +
		"cannot read. Decrypt it, or save it as UTF-8.")
	SettleRenderFirst = text("Render it first with the tool that deploys it, and check the result. Or run this on the " +
		"server: nginx -T | crawlbrake check -")
	SettleForeign = text("If the file is encrypted, decrypt it first. If it is a template, render it first with the tool " +
		"that deploys it. Or run this on the server: nginx -T | crawlbrake check -")
)

// YAML that is given in place of a config.
var (
	ConfYAML = with1[string]("The file {path} is YAML, not an nginx config. Give the config that is made from it, " +
		"as in: nginx -T | crawlbrake check -")
	ConfYAMLIngress = with1[string]("The file {path} is YAML for a Kubernetes Ingress, not an nginx config. Give the " +
		"config that the controller makes from it: kubectl exec -n NAMESPACE CONTROLLER_POD -- nginx -T | crawlbrake " +
		"check -")
	ConfYAMLConfigMap = with1[string]("The file {path} is a Kubernetes ConfigMap in YAML, not an nginx config. Give the " +
		"config that is inside it: kubectl get configmap NAME -o jsonpath='{.data.nginx\\.conf}' | crawlbrake check -")
	ConfYAMLManifest = with1[string]("The file {path} is a Kubernetes manifest in YAML, not an nginx config. Give the " +
		"config that the pod loads: kubectl exec POD -- nginx -T | crawlbrake check -")
	ConfYAMLCompose = with1[string]("The file {path} is a Compose file in YAML, not an nginx config. Give the config " +
		"that the container loads: docker compose exec -T SERVICE nginx -T | crawlbrake check -")
	ConfYAMLDiscourse = with1[string]("The file {path} is a Discourse container template in YAML, not an nginx config. " +
		"Give the config that the container loads: docker exec app nginx -T | crawlbrake check -")
)
