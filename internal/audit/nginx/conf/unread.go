package conf

import "github.com/crawlbrake/crawlbrake/internal/message"

// An Unread says why an include did not bring in all of its files.
type Unread struct {
	Cause   UnreadCause
	Path    string
	Err     error    // for Unreadable
	Foreign *Foreign // for NotConfig

	// PresumedEmpty is set for a FolderNotFound when the sites are defined in other files.
	PresumedEmpty bool
}

// UnreadCause is the kind of an Unread.
type UnreadCause int

// The causes.
const (
	FileNotFound UnreadCause = iota
	FolderNotFound
	NotInDump
	Unreadable
	Placeholder // a template fills in the path
	NotConfig
)

// Reason says it in whole sentences.
func (u *Unread) Reason() string {
	switch u.Cause {
	case FileNotFound:
		return message.Sprintf("The included file %s was not found.", u.Path)
	case FolderNotFound:
		return message.Sprintf("The folder of the include %s was not found.", u.Path)
	case NotInDump:
		return message.Sprintf(`The included file %s is not in the "nginx -T" output.`, u.Path)
	case NotConfig:
		return u.Foreign.Reason
	case Unreadable:
		return message.Sprintf("The included file %s cannot be read (%s).", u.Path, u.Err.Error())
	}
	return message.Sprintf("The include %s has a template placeholder in its path.", u.Path)
}
