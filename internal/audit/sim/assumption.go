package sim

import (
	"slices"
	"strconv"
	"strings"

	"github.com/crawlbrake/crawlbrake/internal/message"
)

// An Assumption settles one thing that the files cannot tell.
type Assumption struct {
	Claim Claim
	Holds bool
	Doubt *Problem // why it cannot be known

	// Requested marks the file that the request itself names. For a page,
	// both answers occur on a real site.
	Requested bool

	// Zone is, for a claim about a key, the first zone for which it was made.
	Zone string
}

// A Claim is what an Assumption holds to be true or false. Claims can be compared with ==, also between two configs.
type Claim struct {
	Kind            ClaimKind
	Subject, Object string
}

// ClaimKind says what a Claim is about. Assumption.String shows what each does with Subject and Object.
type ClaimKind uint8

// The kinds.
const (
	FileExists ClaimKind = iota
	ConditionHolds
	KeyIsSet
	UnseenKeyIsSet // of a zone that is defined outside the files
	LineIsRendered
	VariableIsSet
	VariableEquals
	RegexMatches
	PasswordIsOff
	ServiceRefuses
	ContentTypeIs
	PasswordIsRight
	OwnersDiffer
	ClientIsListed
	LineApplies
)

// FileClaim is the claim that a file or folder exists.
func FileClaim(path string) Claim { return Claim{Kind: FileExists, Subject: path} }

// Path returns the file that the claim is about, or "" if it is about something else.
func (c Claim) Path() string {
	if c.Kind != FileExists {
		return ""
	}
	return c.Subject
}

// IsFile reports whether the assumption is about a file or folder.
func (a Assumption) IsFile() bool { return a.Claim.Kind == FileExists }

// ZoneElsewhere returns the zone's name, if the assumption is that a zone which is defined outside the files counts the request.
func (a Assumption) ZoneElsewhere() (name string, ok bool) {
	return a.Zone, a.Holds && a.Claim.Kind == UnseenKeyIsSet
}

// Unlisted returns the variable's name, if the assumption is that the client is not in the list from which a template fills it.
func (a Assumption) Unlisted() (variable string, ok bool) {
	return a.Claim.Subject, !a.Holds && a.Claim.Kind == ClientIsListed
}

// Contradicts reports whether some assumptions hold the opposite of another.
func Contradicts(assumed []Assumption, a Assumption) bool {
	return slices.ContainsFunc(assumed, func(b Assumption) bool { return a.Holds != b.Holds && a.Claim == b.Claim })
}

// String says what is assumed, as a whole sentence.
func (a Assumption) String() string {
	subject, object := a.Claim.Subject, a.Claim.Object
	either := func(holds, fails string) string {
		if a.Holds {
			return holds
		}
		return fails
	}
	switch a.Claim.Kind {
	case FileExists:
		if strings.HasSuffix(subject, "/") {
			return either(message.Sprintf("The folder %s exists.", subject), message.Sprintf("The folder %s is missing.", subject))
		}
		return either(message.Sprintf("The file %s exists.", subject), message.Sprintf("The file %s is missing.", subject))
	case ConditionHolds:
		return either(message.Sprintf("The condition %s is true.", subject), message.Sprintf("The condition %s is false.", subject))
	case LineApplies:
		return either(message.Sprintf("The line at %s applies.", subject), message.Sprintf("The line at %s does not apply.", subject))
	case KeyIsSet, UnseenKeyIsSet:
		return either(message.Sprintf("The key of zone %s is not empty.", a.Zone), message.Sprintf("The key of zone %s is empty.", a.Zone))
	case LineIsRendered:
		return either(message.Sprintf(`The template keeps the line "%s".`, subject),
			message.Sprintf(`The template leaves out the line "%s".`, subject))
	case VariableIsSet:
		return either(message.Sprintf("%s is set.", subject), message.Sprintf("%s is empty or 0.", subject))
	case VariableEquals:
		object = strconv.Quote(object)
		return either(message.Sprintf("%s is %s.", subject, object), message.Sprintf("%s is not %s.", subject, object))
	case RegexMatches:
		if object == "" {
			return either(message.Sprintf("The pattern %s matches the unknown value.", subject),
				message.Sprintf("The pattern %s does not match the unknown value.", subject))
		}
		return either(message.Sprintf("The pattern %s matches %s.", subject, object),
			message.Sprintf("The pattern %s does not match %s.", subject, object))
	case PasswordIsOff:
		return either(message.Sprintf(`%s is "off", so no password is asked for.`, subject),
			message.Sprintf(`%s is not "off", so a password is asked for.`, subject))
	case PasswordIsRight:
		return either(message.Sprintf("The password of %s is right.", subject), message.Sprintf("The password of %s is wrong.", subject))
	case OwnersDiffer:
		return either(message.Sprintf("The symlink %s and its target have different owners.", subject),
			message.Sprintf("The symlink %s and its target have the same owner.", subject))
	case ClientIsListed:
		return either(message.Sprintf("The client is in the list from which the template fills $%s.", subject),
			message.Sprintf("The client is not in the list from which the template fills $%s.", subject))
	case ServiceRefuses:
		return either(message.Sprintf("The service behind %s refuses the client.", subject),
			message.Sprintf("The service behind %s lets the client in.", subject))
	}
	types := message.Alternatives(strings.Fields(subject))
	return either(message.Sprintf("The content type is %s.", types), message.Sprintf("The content type is not %s.", types))
}
