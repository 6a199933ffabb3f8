package configs

import (
	"encoding/base64"
	"slices"
	"strings"
)

// checkForumLinks checks the addresses of the forum's endpoints and pages, and the secret for the endpoints.
func (c Config) checkForumLinks(p *problems) {
	if c.LookupURL != "" {
		_, ok := parseHTTP(c.LookupURL)
		p.require(ok, "lookup_url", "want an http:// or https:// URL")
	}
	if w := c.Webhook; w.URL != "" || c.LookupURL != "" {
		p.require(len(w.Secret) <= 2, "webhook.secret", "want one value, or two with a comma between while rotating")
		p.require(len(w.Secret) > 0 && !slices.ContainsFunc(w.Secret, badWebhookSecret), "webhook.secret",
			`want whsec_ and at least %d bytes in base64: echo "whsec_$(openssl rand -base64 32)"`, minWebhookKeyBytes)
	}
	checkLink(p, "post_url", c.PostURL)
	checkLink(p, "user_url", c.UserURL)
}

var linkFields = strings.NewReplacer("{postId}", "1", "{commentId}", "1", "{userId}", "1")

func checkLink(p *problems, key, template string) {
	if template == "" {
		return
	}
	link := linkFields.Replace(template)
	p.require(!strings.ContainsAny(link, "{}"), key, "%q has a field other than {postId}, {commentId} and {userId}", template)
	_, absolute := parseHTTP(link)
	onSite := strings.HasPrefix(link, "/") && !strings.HasPrefix(link, "//")
	p.require((absolute || onSite) && !strings.Contains(link, `\`), key, "%q is neither an http or https URL nor a path that starts with /", template)
}

func badWebhookSecret(secret string) bool {
	encoded, prefixed := strings.CutPrefix(secret, "whsec_")
	key, err := base64.StdEncoding.DecodeString(encoded)
	return !prefixed || err != nil || len(key) < minWebhookKeyBytes
}
