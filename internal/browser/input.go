package browser

import (
	"slices"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/audit/check"
	"github.com/crawlbrake/crawlbrake/internal/audit/configs"
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/audit/sim/source"
	"github.com/crawlbrake/crawlbrake/internal/errtext"
	"github.com/crawlbrake/crawlbrake/internal/message"
	"github.com/crawlbrake/crawlbrake/internal/rules"
)

// An input is the user's files. It accounts for each file that the configs leave out.
type input struct {
	files   []File
	dump    string // the path of the "nginx -T" output, if that was read alone
	failure error  // set once a file could not be read
}

func newInput(files []File) *input {
	in := new(input)
	for _, f := range files {
		read := f.Read
		f.Read = func() ([]byte, error) {
			data, err := read()
			if err != nil {
				in.failure = errtext.Errorf("cannot read %s, which may have changed on the disk; "+
					"remove it from the list, and add it again", f.Path)
			}
			return data, err
		}
		in.files = append(in.files, f)
	}
	return in
}

// gather reads a lone file as the command reads standard input, since the files that were beside it are not known.
// A dump is a whole config, so no other file is mixed into it.
func (in *input) gather() (*configs.Set, error) {
	set := configs.New(configs.Options{Options: source.Options{FileSystem: newFileSystem(in.files), Partial: true}})
	first := in.files[0]
	isLone := len(in.files) == 1 && first.Picked
	if i := slices.IndexFunc(in.files, isPickedDump); i >= 0 {
		first, isLone = in.files[i], true
		in.dump = first.Path
	}
	top, _, _ := strings.Cut(first.Path, "/")
	isOutside := func(f File) bool { return !strings.HasPrefix(f.Path, top+"/") }
	switch {
	case isLone && first.Size > source.MaxBytes:
		return set, set.Add(first.Path) // it refuses the file without reading it
	case isLone:
		return set, set.AddStream(first.Path, &openFile{file: first})
	case slices.ContainsFunc(in.files, isOutside):
		return set, set.Add(".")
	}
	return set, set.Add(top)
}

func isPickedDump(f File) bool {
	if !f.Picked || f.Size > source.MaxBytes {
		return false
	}
	data, err := f.Read()
	return err == nil && conf.IsDump(string(data))
}

// unread names the files that check neither reads nor reports. A file that the user picked was meant to be checked, so it is an
// unknown. A folder holds many files that are no config, so these get one notice.
func (in *input) unread(inputs check.Inputs) (unknowns []rules.Unknown, notices []string) {
	isCovered := map[string]bool{}
	models, unread := slices.Clone(inputs.Models), slices.Clone(inputs.Unread)
	for _, model := range inputs.Models {
		if inspector, ok := model.(check.Inspector); ok {
			rest := inspector.Rest()
			models = append(models, rest.Models...)
			unread = append(unread, rest.Unknown...)
		}
	}
	for _, model := range models {
		isCovered[model.Config().Name] = true
		for _, f := range model.Config().Files {
			isCovered[strings.TrimPrefix(f.Real, workingFolder+"/")] = true
		}
	}
	for _, u := range unread {
		isCovered[u.File] = true
	}
	var others []string
	for _, f := range in.files {
		switch {
		case isCovered[f.Path]:
		case f.Picked:
			unknowns = append(unknowns, rules.Unknown{Reason: in.whyUnread(f.Path)})
		default:
			others = append(others, f.Path)
		}
	}
	switch {
	case len(others) > 0 && in.dump != "":
		unknowns = append(unknowns, rules.Unknown{Reason: in.whyUnread(message.ShortList(others))})
	case len(others) > 0:
		notices = append(notices, message.Sprintf("Not read as config: %s.", message.ShortList(others)))
	}
	return unknowns, notices
}

func (in *input) whyUnread(name string) string {
	if in.dump != "" {
		return message.Sprintf(`Not checked: %s. The file %s is the output of "nginx -T", so it was checked alone. `+
			"Remove one or the other from the list.", name, in.dump)
	}
	return message.Sprintf("The file %s was not checked, because no config here includes it. "+
		"Add the file that includes it, or remove it from the list.", name)
}
