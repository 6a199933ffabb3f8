package mail

import (
	"errors"
	"fmt"
	"net/textproto"
	"regexp"

	"tidings/consumer"
	"tidings/model"
	"tidings/service/channel"
)

var (
	// A server's reply often quotes the recipient, and errors are stored and logged.
	anyAddress = regexp.MustCompile(`[^\s<>]+@[^\s<>]+`)
	// These two match the enhanced status codes of RFC 3463. The second has those that blame the recipient's address.
	enhancedCode = regexp.MustCompile(`^[45]\.\d+\.\d+\b`)
	badRecipient = regexp.MustCompile(`^5\.(1\.(0|1|2|3|6|10)|2\.1)\b`)
	// Without such a code, a 550 can mean anything, and only its words tell.
	noSuchRecipient = regexp.MustCompile(`(?i)(no such|unknown|invalid|bad|unroute?able) (user|mailbox|recipient|address|account)|` +
		`(user|mailbox|recipient|address|account)\b.*(unknown|invalid|not found|not exist|n't exist|unavailable|disabled)`)
	// Servers put off until the recipient what they have against the sender.
	aboutSender = regexp.MustCompile(`(?i)sender|authenticat|\bauth\b|rcpthosts|relay(ing)? (access )?(denied|not)|(not|unable to) relay`)
)

// classify says what is to be done about an error at a step:
//
//   - What would fail for every user is an outage. Mail waits for it to end, and uses no attempt.
//   - An address that does not exist is channel.ErrRefused.
//   - Content that the server rejects is a dead letter at once.
//   - Anything else is tried again.
func classify(at step, cause error) error {
	reply, answered := errors.AsType[*textproto.Error](cause)
	reason := cause.Error()
	if answered {
		reason = fmt.Sprintf("the server answered %d %s", reply.Code, reply.Msg)
	}
	reason = anyAddress.ReplaceAllString(reason, "(address)")
	err := fmt.Errorf("%s: %s", at, reason)

	final := answered && reply.Code >= 500
	switch {
	case at == stepConnect, at == stepSender, final && at == stepRecipient && aboutSender.MatchString(reason):
		return &model.Error{Kind: model.Unavailable, Code: "mail_unavailable", Message: "the mail server takes no mail", Cause: err}
	case final && at == stepRecipient && blamesRecipient(reply):
		return fmt.Errorf("%w: %w", channel.ErrRefused, err)
	case final && at == stepContent:
		return consumer.Permanent(err)
	default:
		return err
	}
}

// blamesRecipient is false for a full mailbox or a block on our server, which say nothing against the address.
func blamesRecipient(reply *textproto.Error) bool {
	if enhancedCode.MatchString(reply.Msg) {
		return badRecipient.MatchString(reply.Msg)
	}
	aboutMailbox := reply.Code == 501 || reply.Code == 550 || reply.Code == 551 || reply.Code == 553
	return aboutMailbox && noSuchRecipient.MatchString(anyAddress.ReplaceAllString(reply.Msg, ""))
}
