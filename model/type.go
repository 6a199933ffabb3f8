package model

import (
	"slices"
)

// Type is the name of a notification's type. A forum can declare more in its settings.
type Type string

// The built-in types. For one comment, the first that applies to a person wins.
const (
	TypeReply        Type = "reply"
	TypeMention      Type = "mention"
	TypeComment      Type = "comment"
	TypeLike         Type = "like"
	TypeFollow       Type = "follow"
	TypePost         Type = "post"
	TypeAnnouncement Type = "announcement"
)

// builtInTypes is in the order of the types' numbers.
var builtInTypes = []Type{TypeReply, TypeMention, TypeComment, TypeLike, TypeFollow, TypePost, TypeAnnouncement}

// BuiltInTypes returns the built-in types.
func BuiltInTypes() []Type { return slices.Clone(builtInTypes) }

// BuiltInNumber returns the number of a built-in type, which is the same in every database. It is -1
// for any other type.
func (t Type) BuiltInNumber() TypeNumber { return TypeNumber(slices.Index(builtInTypes, t)) }

func (t Type) String() string { return string(t) }

// TypeNumber is how a type is stored. A database gives each name one number, and never reuses it.
type TypeNumber int8

// MaxTypes is how many numbers a database gives. MySQL's column for Tallies is wide enough for them.
const MaxTypes = 100

// NotificationType is the row that keeps a type's number.
type NotificationType struct {
	Number TypeNumber `gorm:"primaryKey"`
	Name   Type
	// DeclaredAt is when it got the number. It is zero for a built-in type.
	DeclaredAt Time
}
