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
			return either(message.AssumedFolder(subject), message.AssumedNoFolder(subject))
		}
		return either(message.AssumedFile(subject), message.AssumedNoFile(subject))
	case keyIsSet:
		return either(message.AssumedKey(a.zone), message.AssumedNoKey(a.zone))
	case lineIsRendered:
		return either(message.AssumedLine(subject), message.AssumedNoLine(subject))
	case variableIsSet:
		return either(message.AssumedSet(subject), message.AssumedNotSet(subject))
	case variableEquals:
		object = strconv.Quote(object)
		return either(message.AssumedEqual(subject, object), message.AssumedNotEqual(subject, object))
	case regexMatches:
		if object == "" {
			return either(message.AssumedMatchOfUnknown(subject), message.AssumedNoMatchOfUnknown(subject))
		}
		return either(message.AssumedMatch(subject, object), message.AssumedNoMatch(subject, object))
	case passwordIsOff:
		return either(message.AssumedPasswordOff(subject), message.AssumedPasswordOn(subject))
	case passwordIsRight:
		return either(message.AssumedPasswordRight(subject), message.AssumedPasswordWrong(subject))
	case ownersDiffer:
		return either(message.AssumedOwnersDiffer(subject), message.AssumedSameOwner(subject))
	case clientIsListed:
		return either(message.AssumedListed(subject), message.AssumedNotListed(subject))
	case serviceRefuses:
		return either(message.AssumedRefused(subject), message.AssumedAdmitted(subject))
	}
	types := message.Alternatives(strings.Fields(subject))
	return either(message.AssumedContentType(types), message.AssumedOtherContentType(types))
}
