package model

import (
	"github.com/crawlbrake/crawlbrake/internal/audit/nginx/conf"
	"github.com/crawlbrake/crawlbrake/internal/message"
)

// A Problem is something wrong or unknowable at one directive.
type Problem struct {
	At     *conf.Directive
	Cause  Cause
	Reason string // whole sentences

	subject string // the name, path or text that it is about
	remedy  string // in place of the one that its cause suggests
}

// Cause is the kind of a Problem, for the code that must tell one from another.
type Cause int

// The causes.
const (
	OtherCause  Cause = iota
	MissingFile       // an include, a folder or a document root is not on this machine

	folderForbidden
	hasPlaceholder
	templatedEntries
	badAddress
	zoneElsewhere
	valueTooLong
	setByLua
	circularVariable
	undefinedVariable
	runTimeVariable
	regexTimedOut
	regexInvalid
	templatedLine
	otherService
	contentType
	timeOfDay
	repeatedHeader
	passwordUnread
	linkOwner
	randomFile
	partOfConfig
	geoIPLookup
)

// A problemKey identifies a Problem without its place or its wording, so it is the same in a patched config.
type problemKey struct {
	cause   Cause
	subject string
}

func newProblem(at *conf.Directive, key problemKey) *Problem {
	return &Problem{At: at, Cause: key.cause, Reason: key.reason(), subject: key.subject}
}

// problem is newProblem for a request under way. Each problem is worded only once in a session.
func (r *run) problem(at *conf.Directive, cause Cause, subject string) *Problem {
	return r.session.problems.get(at, problemKey{cause, subject}, newProblem)
}

func (k problemKey) reason() string {
	switch subject := k.subject; k.cause {
	case MissingFile:
		return message.ModelFolderNotHere(subject)
	case folderForbidden:
		return message.ModelFolderForbidden(subject)
	case hasPlaceholder:
		return message.ModelPlaceholder(subject)
	case templatedEntries:
		return message.ModelTemplatedEntries(subject)
	case badAddress:
		return message.ModelBadAddress(subject)
	case zoneElsewhere:
		return message.ModelZoneElsewhere(subject)
	case valueTooLong:
		return message.ModelValueTooLong(subject)
	case setByLua:
		return message.ModelSetByLua(subject)
	case circularVariable:
		return message.ModelCircularVariable(subject)
	case undefinedVariable:
		return message.ModelUndefinedVariable(subject)
	case runTimeVariable:
		return message.ModelRunTimeVariable(subject)
	case regexTimedOut:
		return message.ModelRegexTimedOut(subject)
	case regexInvalid:
		return message.ModelRegexInvalid(subject)
	case templatedLine:
		return message.ModelTemplatedLine()
	case otherService:
		return message.ModelOtherService()
	case contentType:
		return message.ModelContentType()
	case repeatedHeader:
		return message.ModelRepeatedHeader(subject)
	case passwordUnread:
		return message.ModelPasswordUnread(subject)
	case linkOwner:
		return message.ModelLinkOwner(subject)
	case randomFile:
		return message.ModelRandomFile(subject)
	case geoIPLookup:
		return message.ModelGeoIPLookup(subject)
	case timeOfDay:
		return message.ModelTimeOfDay()
	}
	return "" // OtherCause is worded where it is found
}

// Remedy says how the user can settle what cannot be known. It is "" if Reason says so, or if nothing can.
func (p Problem) Remedy() string {
	switch {
	case p.At == nil, p.remedy != "":
		return p.remedy
	case p.Cause == MissingFile:
		return message.SettleMissingFile()
	case p.Cause == geoIPLookup:
		return message.SettleGeoIP()
	case p.Cause == folderForbidden:
		return message.SettleForbidden()
	case p.Cause == zoneElsewhere, p.Cause == undefinedVariable, p.Cause == partOfConfig:
		return message.SettlePartOfConfig()
	case p.Cause == hasPlaceholder, p.Cause == templatedEntries, p.At.Conditional, conf.HasPlaceholder(p.At.File.LineAt(p.At.Start)),
		conf.HasPlaceholder(p.At.Text):
		return message.SettleTemplate()
	}
	return message.SettleOnLiveSite()
}

// unreadInclude is the Problem of an include whose Unread is set.
func unreadInclude(d *conf.Directive) *Problem {
	problem := &Problem{At: d, Reason: d.Unread.Reason(), subject: d.Unread.Path}
	switch d.Unread.Cause {
	case conf.FileNotFound, conf.FolderNotFound:
		problem.Cause = MissingFile
	case conf.NotConfig:
		problem.remedy = d.Unread.Foreign.Remedy
	}
	return problem
}
