package model

import (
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

	zone string // of a keyIsSet claim, the first zone for which it was made
}

// A Claim is what an Assumption holds to be true or false. Claims can be compared with ==, also between two configs.
type Claim struct {
	kind            claimKind
	cause           Cause // of a keyIsSet claim
	subject, object string
}

type claimKind uint8

const (
	fileExists claimKind = iota
	keyIsSet
	lineIsRendered
	variableIsSet
	variableEquals
	regexMatches
	passwordIsOff
	serviceRefuses
	contentTypeIs
	passwordIsRight
	ownersDiffer
	clientIsListed
)

// FileClaim is the claim that a file or folder exists.
func FileClaim(path string) Claim { return Claim{kind: fileExists, subject: path} }

// Path returns the file that the claim is about, or "" if it is about something else.
func (c Claim) Path() string {
	if c.kind != fileExists {
		return ""
	}
	return c.subject
}

// IsFile reports whether the assumption is about a file or folder.
func (a Assumption) IsFile() bool { return a.Claim.kind == fileExists }

// IsPlaceholderMatch reports whether the assumption is that a placeholder is filled in so as to match a text.
func (a Assumption) IsPlaceholderMatch() bool {
	return a.Holds && a.Claim.kind == regexMatches && a.Doubt.Cause == hasPlaceholder
}

// ZoneElsewhere returns the zone's name, if the assumption is that a zone which is defined outside the files counts the request.
func (a Assumption) ZoneElsewhere() (name string, ok bool) {
	return a.zone, a.Holds && a.Claim.kind == keyIsSet && a.Claim.cause == zoneElsewhere
}

// String says what is assumed, as a whole sentence.
func (a Assumption) String() string {
	subject, object := a.Claim.subject, a.Claim.object
	either := func(holds, fails string) string {
		if a.Holds {
			return holds
		}
		return fails
	}
	switch a.Claim.kind {
	case fileExists:
		if strings.HasSuffix(subject, "/") {
			return either(message.Sprintf("The folder %s exists.", subject), message.Sprintf("The folder %s is missing.", subject))
		}
		return either(message.Sprintf("The file %s exists.", subject), message.Sprintf("The file %s is missing.", subject))
	case keyIsSet:
		return either(message.Sprintf("The key of zone %s is not empty.", a.zone), message.Sprintf("The key of zone %s is empty.", a.zone))
	case lineIsRendered:
		return either(message.Sprintf(`The template keeps the line "%s".`, subject),
			message.Sprintf(`The template leaves out the line "%s".`, subject))
	case variableIsSet:
		return either(message.Sprintf("%s is set.", subject), message.Sprintf("%s is empty or 0.", subject))
	case variableEquals:
		object = strconv.Quote(object)
		return either(message.Sprintf("%s is %s.", subject, object), message.Sprintf("%s is not %s.", subject, object))
	case regexMatches:
		if object == "" {
			return either(message.Sprintf("The pattern %s matches the unknown value.", subject),
				message.Sprintf("The pattern %s does not match the unknown value.", subject))
		}
		return either(message.Sprintf("The pattern %s matches %s.", subject, object),
			message.Sprintf("The pattern %s does not match %s.", subject, object))
	case passwordIsOff:
		return either(message.Sprintf(`%s is "off", so auth_basic asks for no password.`, subject),
			message.Sprintf(`%s is not "off", so auth_basic asks for a password.`, subject))
	case passwordIsRight:
		return either(message.Sprintf("The password of %s is right.", subject), message.Sprintf("The password of %s is wrong.", subject))
	case ownersDiffer:
		return either(message.Sprintf("The symlink %s and its target have different owners.", subject),
			message.Sprintf("The symlink %s and its target have the same owner.", subject))
	case clientIsListed:
		return either(message.Sprintf("The client is in the list from which the template fills $%s.", subject),
			message.Sprintf("The client is not in the list from which the template fills $%s.", subject))
	case serviceRefuses:
		return either(message.Sprintf("The service behind %s refuses the client.", subject),
			message.Sprintf("The service behind %s lets the client in.", subject))
	}
	types := message.Alternatives(strings.Fields(subject))
	return either(message.Sprintf("The content type is %s.", types), message.Sprintf("The content type is not %s.", types))
}
