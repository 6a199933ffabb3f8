openapi: 3.0.3
info:
  title: Tidings
  version: "1"
  description: |
    Comments, likes, follows and notifications for a community forum.

    ## Your first request

    Every call carries a credential in a header: `Authorization: Bearer <credential>`. There are two kinds.

    - The forum's backend sends the `serviceKey`. It is `TIDINGS_SERVICE_KEY`, or else the file `service-key` in the data directory.
    - A user sends a `userToken`, which is a JWT that the forum signs. For a trial, `tidings token 1` prints one for user 1.

    On the page at `/docs`, press **Authorize**, and paste either or both without the word `Bearer`. Then open an
    operation, and press **Try it out** and **Execute**. Where an operation takes both, the page sends the user's token.

    These calls register a post by user 1, like it as user 2, and read the notification that user 1 gets:

    ```sh
    API=http://127.0.0.1:8080/api/v1
    curl -X PUT $API/posts/7 -H "Authorization: Bearer $(cat data/service-key)" -d '{"authorId": 1, "title": "Hello"}'
    curl -X PUT $API/posts/7/like -H "Authorization: Bearer $(tidings token 2)"
    curl $API/notifications -H "Authorization: Bearer $(tidings token 1)"
    ```

    The backend can also act as a user: send the service key with `X-User-Id: 2`, which is `actAs` under **Authorize**.

    ## What all operations share

    - Ids go up to 2^63-1, which JavaScript's numbers cannot hold, so replies write them as decimal strings. Requests may use strings or numbers.
    - Times are RFC 3339 in UTC.
    - A list is `{items, nextCursor}`. Send `nextCursor` back as `cursor` until it is null.
    - In a `PUT`, an omitted field keeps its value and null clears it.
    - An unknown field in a request is refused, except in an event. Replies may gain fields.
    - An error is an RFC 9457 `Problem` with a stable `code`. A 4xx stores nothing.
    - A post with an `audience` exists only for the users whose `audiences` hold it. Others get 404.
    - A `hidden` post exists only for the forum. A `pending` or `hidden` comment exists only for its author and the forum.
    - A visitor, with no credentials, may read only where `TIDINGS_PUBLIC_READS` is on.
tags:
  - {name: Users, description: "The forum owns accounts, and tells Tidings what it needs to show them."}
  - {name: Posts, description: "The forum owns posts, and registers each before it takes comments or likes."}
  - {name: Comments, description: "Threads have two levels. With `TIDINGS_COMMENT_WRITES=backend`, writes need the service key."}
  - {name: Moderation, description: "Reports, and the list of all comments. To approve, hide, restore or pin a comment, use `PATCH /api/v1/comments/{id}`."}
  - {name: Likes and follows, description: Repeating any of these changes nothing and fires nothing.}
  - {name: Notifications, description: The caller's own inbox. Another user's notification is a 404.}
  - {name: Preferences, description: "What reaches the caller's inbox, mail and browsers."}
  - {name: Events, description: For a forum that keeps its own likes and comments.}
  - {name: Announcements, description: Messages from the forum to many users.}
  - {name: Admin, description: The state of delivery.}
  - {name: Server, description: "Health, metrics and the files built into the binary."}

paths:
  /api/v1/users:
    get:
      tags: [Users]
      operationId: getUsers
      summary: Read several users
      security: [{userToken: []}, {serviceKey: []}, {serviceKey: [], actAs: []}, {}]
      description: Unknown ids are left out.
      parameters: [{$ref: "#/components/parameters/IDs"}]
      responses:
        "200":
          description: The users, in the order asked for.
          content: {application/json: {schema: {$ref: "#/components/schemas/UserPage"}}}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/users/{id}:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      tags: [Users]
      operationId: getUser
      summary: Read a user
      security: [{userToken: []}, {serviceKey: []}, {serviceKey: [], actAs: []}, {}]
      responses:
        "200":
          description: The user.
          content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}
        "404": {$ref: "#/components/responses/UserNotFound"}
        default: {$ref: "#/components/responses/Error"}
    put:
      tags: [Users]
      operationId: putUser
      summary: Register or change a user
      security: [{serviceKey: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/UserInput"}
            example: {username: alice, displayName: Alice, avatarUrl: /avatars/111.png, audiences: [staff]}
      responses:
        "200":
          description: The user as stored.
          content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}
        "409":
          description: "`username_taken`: another user has this name, in some letter case."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "410":
          description: "`user_deleted`: the id was erased, and is never used again."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      tags: [Users]
      operationId: deleteUser
      summary: Erase a user
      security: [{serviceKey: []}]
      description: Their profile and tokens go at once. Their comments, likes, follows, inbox and part in other inboxes go in the background.
      responses:
        "204": {description: "Erased, now or before."}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/users/{id}/followers:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      tags: [Users]
      operationId: listFollowers
      summary: List a user's followers
      security: [{userToken: []}, {serviceKey: []}, {serviceKey: [], actAs: []}, {}]
      parameters: [{$ref: "#/components/parameters/Cursor"}, {$ref: "#/components/parameters/Page"}, {$ref: "#/components/parameters/Limit"}]
      responses:
        "200":
          description: Newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/UserPage"}}}
        "404": {$ref: "#/components/responses/UserNotFound"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/users/{id}/following:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      tags: [Users]
      operationId: listFollowing
      summary: List whom a user follows
      security: [{userToken: []}, {serviceKey: []}, {serviceKey: [], actAs: []}, {}]
      parameters: [{$ref: "#/components/parameters/Cursor"}, {$ref: "#/components/parameters/Page"}, {$ref: "#/components/parameters/Limit"}]
      responses:
        "200":
          description: Newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/UserPage"}}}
        "404": {$ref: "#/components/responses/UserNotFound"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/users/{id}/comments:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      tags: [Users]
      operationId: listUserComments
      summary: List a user's comments
      security: [{userToken: []}, {serviceKey: []}, {serviceKey: [], actAs: []}, {}]
      parameters: [{$ref: "#/components/parameters/Cursor"}, {$ref: "#/components/parameters/Limit"}]
      responses:
        "200":
          description: Those on posts that exist for the caller, newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/CommentPage"}}}
        "404": {$ref: "#/components/responses/UserNotFound"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/posts:
    get:
      tags: [Posts]
      operationId: getPosts
      summary: Read several posts
      security: [{userToken: []}, {serviceKey: []}, {serviceKey: [], actAs: []}, {}]
      description: Ids that are unknown, or closed to the caller, are left out.
      parameters: [{$ref: "#/components/parameters/IDs"}]
      responses:
        "200":
          description: The posts, in the order asked for.
          content: {application/json: {schema: {$ref: "#/components/schemas/PostPage"}}}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/posts/{id}:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      tags: [Posts]
      operationId: getPost
      summary: Read a post
      security: [{userToken: []}, {serviceKey: []}, {serviceKey: [], actAs: []}, {}]
      responses:
        "200":
          description: The post, with its counts.
          content: {application/json: {schema: {$ref: "#/components/schemas/Post"}}}
        "404": {$ref: "#/components/responses/PostNotFound"}
        default: {$ref: "#/components/responses/Error"}
    put:
      tags: [Posts]
      operationId: putPost
      summary: Register or change a post
      security: [{serviceKey: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/PostInput"}
            example: {authorId: "111", title: Tuning Kafka, url: "/posts/237#comment-{commentId}", notifyFollowers: true}
      responses:
        "200":
          description: The post as stored.
          content: {application/json: {schema: {$ref: "#/components/schemas/Post"}}}
        "410":
          description: "`post_deleted`: the id was deleted, and is never used again."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      tags: [Posts]
      operationId: deletePost
      summary: Delete a post
      security: [{serviceKey: []}]
      description: Its comments, likes and notifications go in the background.
      responses:
        "204": {description: "Deleted, now or before."}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/posts/{id}/comments:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      tags: [Comments]
      operationId: listComments
      summary: List a post's comments
      security: [{userToken: []}, {serviceKey: []}, {serviceKey: [], actAs: []}, {}]
      parameters:
        - {$ref: "#/components/parameters/Order"}
        - {$ref: "#/components/parameters/Around"}
        - {$ref: "#/components/parameters/Cursor"}
        - {$ref: "#/components/parameters/Page"}
        - {$ref: "#/components/parameters/Limit"}
      responses:
        "200":
          description: "Top-level comments, the pinned ones first, each with its first three replies."
          content: {application/json: {schema: {$ref: "#/components/schemas/ThreadPage"}}}
        "404":
          description: "`post_not_found`, or `comment_not_found` if `around` is not on this post."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      tags: [Comments]
      operationId: addComment
      summary: Comment or reply
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      description: Fires `comment`. A comment that is held fires `review`, and `comment` once it is approved.
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CommentInput"}
            example: {content: "Thanks, @alice!"}
      responses:
        "201":
          description: The comment.
          content: {application/json: {schema: {$ref: "#/components/schemas/Comment"}}}
        "403":
          description: "`post_locked`, `user_suspended`, `blocked`, `comment_not_visible` if the parent is pending or hidden, or `backend_only` if a user gives `state` or comments go through the forum."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "404":
          description: "`post_not_found`, or `parent_not_found` if `parentId` is not a comment on this post."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "409":
          description: "`ids_exhausted`: an imported comment took the highest id."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/comments/{id}:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      tags: [Comments]
      operationId: getComment
      summary: Read a comment
      security: [{userToken: []}, {serviceKey: []}, {serviceKey: [], actAs: []}, {}]
      responses:
        "200":
          description: The comment, or its placeholder.
          content: {application/json: {schema: {$ref: "#/components/schemas/Comment"}}}
        "404": {$ref: "#/components/responses/CommentNotFound"}
        default: {$ref: "#/components/responses/Error"}
    patch:
      tags: [Comments]
      operationId: editComment
      summary: "Edit, approve, hide or pin a comment"
      security: [{userToken: []}, {serviceKey: []}, {serviceKey: [], actAs: []}]
      description: A new text fires `edit`, which notifies only people newly mentioned. An author's edit is reviewed as a new comment would be.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/CommentEdit"}
            example: {content: "Thanks, @alice and @bob!"}
      responses:
        "200":
          description: The comment.
          content: {application/json: {schema: {$ref: "#/components/schemas/Comment"}}}
        "403":
          description: "`not_author`, `user_suspended`, `post_locked`, `blocked`, or `backend_only` if a user gives `state` or `pinned`, or comments go through the forum."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "404": {$ref: "#/components/responses/CommentNotFound"}
        "409":
          description: "`comment_changed`: `editedAt` is not `ifEditedAt`."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      tags: [Comments]
      operationId: deleteComment
      summary: Delete a comment
      security: [{userToken: []}, {serviceKey: []}, {serviceKey: [], actAs: []}]
      description: Fires `delete`. A comment with replies leaves a placeholder until they are gone too.
      responses:
        "204": {description: Deleted.}
        "403":
          description: "`not_author`, or `backend_only` if comments go through the forum."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "404": {$ref: "#/components/responses/CommentNotFound"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/comments/{id}/replies:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      tags: [Comments]
      operationId: listReplies
      summary: List a comment's replies
      security: [{userToken: []}, {serviceKey: []}, {serviceKey: [], actAs: []}, {}]
      parameters:
        - {$ref: "#/components/parameters/Order"}
        - {$ref: "#/components/parameters/Around"}
        - {$ref: "#/components/parameters/Cursor"}
        - {$ref: "#/components/parameters/Page"}
        - {$ref: "#/components/parameters/Limit"}
      responses:
        "200":
          description: All that lies under a top-level comment. For a reply, it is empty.
          content: {application/json: {schema: {$ref: "#/components/schemas/ThreadPage"}}}
        "404": {$ref: "#/components/responses/CommentNotFound"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/comments/{id}/reports:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      tags: [Moderation]
      operationId: reportComment
      summary: Report a comment
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      description: A user's second report changes nothing. A comment's first report fires `review`.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ReportInput"}
            example: {reason: Spam}
      responses:
        "200":
          description: "Reported, now or before."
          content: {application/json: {schema: {$ref: "#/components/schemas/ReportState"}}}
        "403": {$ref: "#/components/responses/NotVisible"}
        "404": {$ref: "#/components/responses/CommentNotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Error"}
    get:
      tags: [Moderation]
      operationId: listReports
      summary: List a comment's reports
      security: [{serviceKey: []}]
      parameters: [{$ref: "#/components/parameters/Cursor"}, {$ref: "#/components/parameters/Limit"}]
      responses:
        "200":
          description: By the reporter's id.
          content: {application/json: {schema: {$ref: "#/components/schemas/ReportPage"}}}
        "404": {$ref: "#/components/responses/CommentNotFound"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      tags: [Moderation]
      operationId: clearReports
      summary: Clear a comment's reports
      security: [{serviceKey: []}]
      description: The same users can then report it again.
      responses:
        "204": {description: Cleared. A very large number of reports goes in the background.}
        "404": {$ref: "#/components/responses/CommentNotFound"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/admin/comments:
    get:
      tags: [Moderation]
      operationId: listAllComments
      summary: List the whole site's comments
      security: [{serviceKey: []}]
      description: A comment must pass every filter that is given. Deleted comments are left out.
      parameters:
        - {name: state, in: query, schema: {$ref: "#/components/schemas/CommentState"}}
        - {name: reported, in: query, description: Whether it has reports., schema: {type: boolean}}
        - {name: authorId, in: query, schema: {$ref: "#/components/schemas/OptionalID"}}
        - {name: postId, in: query, schema: {$ref: "#/components/schemas/OptionalID"}}
        - {$ref: "#/components/parameters/Cursor"}
        - {$ref: "#/components/parameters/Limit"}
      responses:
        "200":
          description: Newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/CommentPage"}}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/posts/{id}/like:
    parameters: [{$ref: "#/components/parameters/ID"}]
    put:
      tags: [Likes and follows]
      operationId: likePost
      summary: Like a post
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      description: Fires `like`.
      responses:
        "200":
          description: Liked.
          content: {application/json: {schema: {$ref: "#/components/schemas/LikeState"}}}
        "403": {$ref: "#/components/responses/Suspended"}
        "404": {$ref: "#/components/responses/PostNotFound"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      tags: [Likes and follows]
      operationId: unlikePost
      summary: Unlike a post
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      description: Fires `unlike`.
      responses:
        "200":
          description: Not liked.
          content: {application/json: {schema: {$ref: "#/components/schemas/LikeState"}}}
        "404": {$ref: "#/components/responses/PostNotFound"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/posts/{id}/likes:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      tags: [Likes and follows]
      operationId: listPostLikes
      summary: List who likes a post
      security: [{userToken: []}, {serviceKey: []}, {serviceKey: [], actAs: []}, {}]
      parameters: [{$ref: "#/components/parameters/Cursor"}, {$ref: "#/components/parameters/Page"}, {$ref: "#/components/parameters/Limit"}]
      responses:
        "200":
          description: Newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/LikerPage"}}}
        "404": {$ref: "#/components/responses/PostNotFound"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/comments/{id}/like:
    parameters: [{$ref: "#/components/parameters/ID"}]
    put:
      tags: [Likes and follows]
      operationId: likeComment
      summary: Like a comment
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      description: Fires `like`.
      responses:
        "200":
          description: Liked.
          content: {application/json: {schema: {$ref: "#/components/schemas/LikeState"}}}
        "403": {$ref: "#/components/responses/NotVisible"}
        "404": {$ref: "#/components/responses/CommentNotFound"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      tags: [Likes and follows]
      operationId: unlikeComment
      summary: Unlike a comment
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      description: Fires `unlike`.
      responses:
        "200":
          description: Not liked.
          content: {application/json: {schema: {$ref: "#/components/schemas/LikeState"}}}
        "404": {$ref: "#/components/responses/CommentNotFound"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/comments/{id}/likes:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      tags: [Likes and follows]
      operationId: listCommentLikes
      summary: List who likes a comment
      security: [{userToken: []}, {serviceKey: []}, {serviceKey: [], actAs: []}, {}]
      parameters: [{$ref: "#/components/parameters/Cursor"}, {$ref: "#/components/parameters/Page"}, {$ref: "#/components/parameters/Limit"}]
      responses:
        "200":
          description: Newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/LikerPage"}}}
        "404": {$ref: "#/components/responses/CommentNotFound"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/users/{id}/follow:
    parameters: [{$ref: "#/components/parameters/ID"}]
    put:
      tags: [Likes and follows]
      operationId: follow
      summary: Follow a user
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      description: Fires `follow`.
      responses:
        "200":
          description: Following.
          content: {application/json: {schema: {$ref: "#/components/schemas/FollowState"}}}
        "403":
          description: "`user_suspended`, or `blocked` if that user has blocked the caller."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "404": {$ref: "#/components/responses/UserNotFound"}
        "422":
          description: "`self_follow`"
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      tags: [Likes and follows]
      operationId: unfollow
      summary: Unfollow a user
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      description: Fires `unfollow`.
      responses:
        "200":
          description: Not following.
          content: {application/json: {schema: {$ref: "#/components/schemas/FollowState"}}}
        "404": {$ref: "#/components/responses/UserNotFound"}
        "422":
          description: "`self_follow`"
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/notifications:
    get:
      tags: [Notifications]
      operationId: listNotifications
      summary: List notifications
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      description: Reading the list marks nothing as read or seen.
      parameters:
        - {name: type, in: query, explode: false, description: "Only these types, separated by commas, as in `reply,mention`.", schema: {type: array, items: {type: string}}}
        - {name: postId, in: query, description: "Only items on this post, among the newest 1,000 that it has.", schema: {$ref: "#/components/schemas/OptionalID"}}
        - {name: unread, in: query, description: Only unread items., schema: {type: boolean, default: false}}
        - {$ref: "#/components/parameters/Cursor"}
        - {$ref: "#/components/parameters/Page"}
        - {$ref: "#/components/parameters/Limit"}
        - {$ref: "#/components/parameters/Lang"}
      responses:
        "200":
          description: Highest `seq` first.
          content: {application/json: {schema: {$ref: "#/components/schemas/NotificationPage"}}}
        "422":
          description: "`unknown_type`"
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/notifications/summary:
    get:
      tags: [Notifications]
      operationId: getSummary
      summary: Count notifications
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      parameters: [{$ref: "#/components/parameters/Lang"}]
      responses:
        "200":
          description: The counts, and the newest item of each type.
          content: {application/json: {schema: {$ref: "#/components/schemas/Summary"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/notifications/types:
    get:
      tags: [Notifications]
      operationId: listTypes
      summary: List the types of notification
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      parameters: [{$ref: "#/components/parameters/Lang"}]
      responses:
        "200":
          description: "The built-in types and then the declared ones, all in one page."
          content: {application/json: {schema: {$ref: "#/components/schemas/TypeLabelPage"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/notifications/{id}:
    parameters: [{$ref: "#/components/parameters/ID"}]
    delete:
      tags: [Notifications]
      operationId: dismiss
      summary: Dismiss a notification
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      responses:
        "204": {description: "Dismissed, now or before."}
        "404": {$ref: "#/components/responses/NotificationNotFound"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/notifications/{id}/actors:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      tags: [Notifications]
      operationId: listActors
      summary: List a notification's actors
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      parameters: [{$ref: "#/components/parameters/Cursor"}, {$ref: "#/components/parameters/Limit"}]
      responses:
        "200":
          description: Newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/ActorPage"}}}
        "404": {$ref: "#/components/responses/NotificationNotFound"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/notifications/read:
    post:
      tags: [Notifications]
      operationId: markRead
      summary: Mark as read
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      parameters: [{$ref: "#/components/parameters/Lang"}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ReadInput"}
            example: {through: 42, type: like}
      responses:
        "200":
          description: The summary afterwards.
          content: {application/json: {schema: {$ref: "#/components/schemas/Summary"}}}
        "404": {$ref: "#/components/responses/NotificationNotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/notifications/seen:
    post:
      tags: [Notifications]
      operationId: markSeen
      summary: Clear the badge
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      description: The items stay unread.
      parameters: [{$ref: "#/components/parameters/Lang"}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/SeenInput"}
            example: {through: 42}
      responses:
        "200":
          description: The summary afterwards.
          content: {application/json: {schema: {$ref: "#/components/schemas/Summary"}}}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/notifications/stream-token:
    post:
      tags: [Notifications]
      operationId: createStreamToken
      summary: Get a stream token
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      description: "`EventSource` cannot send a header, so this token goes in the stream's URL. It opens nothing else."
      responses:
        "200":
          description: It expires with the caller's own token or, for the backend, in an hour.
          content: {application/json: {schema: {$ref: "#/components/schemas/StreamToken"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/notifications/stream:
    get:
      tags: [Notifications]
      operationId: stream
      summary: Follow the inbox live
      security: [{streamToken: []}, {userToken: []}, {serviceKey: [], actAs: []}]
      description: |
        Server-sent events. `notification` carries a `Notification` that is new or
        has grown, and `summary` a `Summary` after any change to the inbox. Each has a `seq` as its id.

        On connecting, the stream sends what follows `Last-Event-ID` or `after`, oldest first, and then a
        `summary`. With neither, it starts from now. It ends when its token expires or the server stops.
      parameters:
        - {name: after, in: query, description: The last `seq` that the client has., schema: {$ref: "#/components/schemas/Seq"}}
        - {name: Last-Event-ID, in: header, description: Overrules `after`., schema: {$ref: "#/components/schemas/Seq"}}
        - {$ref: "#/components/parameters/Lang"}
      responses:
        "200":
          description: The stream, with a comment line as a heartbeat every 15 seconds.
          content:
            text/event-stream:
              schema: {type: string}
              example: "event: notification\ndata: {\"seq\":42,\"type\":\"like\",…}\nid: 42\n\nevent: summary\ndata: {\"seq\":42,\"unread\":3,…}\nid: 42\n\n"
        "429":
          description: "`too_many_streams`: the user has 20 open on this instance."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/preferences:
    get:
      tags: [Preferences]
      operationId: getPreferences
      summary: Read preferences
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      responses:
        "200":
          description: "Every type, with all its switches."
          content: {application/json: {schema: {$ref: "#/components/schemas/Preferences"}}}
        default: {$ref: "#/components/responses/Error"}
    patch:
      tags: [Preferences]
      operationId: changePreferences
      summary: Change preferences
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      description: What is left out stays as it is. A change applies to what is delivered from then on.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/PreferencesInput"}
            example: {types: {like: {inbox: false}}}
      responses:
        "200":
          description: The preferences afterwards.
          content: {application/json: {schema: {$ref: "#/components/schemas/Preferences"}}}
        "422":
          description: "`unknown_type` or `invalid_field`"
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/channels:
    get:
      tags: [Preferences]
      operationId: getChannels
      summary: See how the caller can be reached
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      description: For a settings page, which should offer only what works.
      responses:
        "200":
          description: The state of mail and Web Push.
          content:
            application/json:
              schema:
                type: object
                required: [email, pushKey, timeZone]
                properties:
                  email: {type: boolean, description: "Whether mail is on, and the caller has an address that has not been refused."}
                  pushKey: {type: string, nullable: true, description: "The `applicationServerKey` with which a browser subscribes. Null while Web Push is off."}
                  timeZone: {type: string, description: The one that quiet hours and daily digests go by.}
              example: {email: true, pushKey: null, timeZone: Asia/Shanghai}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/push/subscribe:
    post:
      tags: [Preferences]
      operationId: subscribeToPush
      summary: Send the caller's pushes to a browser
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      description: It is safe to repeat. Whoever had this browser before loses it. An eleventh browser replaces the one that was sent least recently.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              description: The browser's `PushSubscription`, as JSON.
              type: object
              additionalProperties: false
              required: [endpoint, keys]
              properties:
                endpoint: {type: string, maxLength: 2000}
                expirationTime: {nullable: true, description: Ignored.}
                keys:
                  type: object
                  additionalProperties: false
                  required: [p256dh, auth]
                  properties:
                    p256dh: {type: string}
                    auth: {type: string}
      responses:
        "204": {description: The browser is subscribed.}
        "409":
          description: "`push_off`"
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "422":
          description: "`push_host_not_allowed`, `missing_field`, `invalid_field`, `invalid_url` or `too_long`"
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/push/unsubscribe:
    post:
      tags: [Preferences]
      operationId: unsubscribeFromPush
      summary: Stop pushes to a browser
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      description: It stops them whoever they were for, since only that browser knows its endpoint.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [endpoint]
              properties:
                endpoint: {type: string}
      responses:
        "204": {description: The browser is not subscribed.}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/notifications/{id}/opened:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      tags: [Notifications]
      operationId: markOpened
      summary: Mark an item read, from its push
      security: [{signedLink: []}]
      description: Each push holds this address as `readUrl`, with a token for that one item.
      responses:
        "204": {description: The item is read.}
        "404":
          description: "`notification_not_found`"
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Error"}
  /unsubscribe:
    get:
      tags: [Preferences]
      operationId: unsubscribePage
      summary: The page behind a mail's link
      security: [{signedLink: []}, {}]
      description: It changes nothing, since scanners follow links.
      responses:
        "200": {description: "A page with a button, or one that says that the link no longer works.", content: {text/html: {}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      tags: [Preferences]
      operationId: unsubscribe
      summary: Stop a user's mail
      security: [{signedLink: []}]
      description: It sets `digest` to `never`. Mail programs call it for one-click unsubscribing (RFC 8058). The body is ignored.
      responses:
        "200": {description: A page that says so., content: {text/html: {}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/posts/{id}/subscription:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      tags: [Preferences]
      operationId: getSubscription
      summary: Whether the caller watches or has muted a post
      description: It also answers for a post that only events have named, if that has notified the caller.
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      responses:
        "200":
          description: The caller's level.
          content: {application/json: {schema: {$ref: "#/components/schemas/Subscription"}}}
        "404": {$ref: "#/components/responses/PostNotFound"}
        default: {$ref: "#/components/responses/Error"}
    put:
      tags: [Preferences]
      operationId: subscribe
      summary: Watch or mute a post
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Subscription"}
            example: {level: watch}
      responses:
        "200":
          description: The level from now on.
          content: {application/json: {schema: {$ref: "#/components/schemas/Subscription"}}}
        "404": {$ref: "#/components/responses/PostNotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/users/{id}/mute:
    parameters: [{$ref: "#/components/parameters/ID"}]
    put:
      tags: [Preferences]
      operationId: mute
      summary: Mute a user
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      description: Puts their items away, and keeps their next actions out. They need not be registered.
      responses:
        "200":
          description: Muted.
          content: {application/json: {schema: {$ref: "#/components/schemas/MuteState"}}}
        "404":
          description: "`user_not_found`: the user has been erased."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "422":
          description: "`self_mute`"
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      tags: [Preferences]
      operationId: unmute
      summary: Unmute a user
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      description: Their earlier items return. What they did while muted stays out.
      responses:
        "200":
          description: Not muted.
          content: {application/json: {schema: {$ref: "#/components/schemas/MuteState"}}}
        "422":
          description: "`self_mute`"
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/mutes:
    get:
      tags: [Preferences]
      operationId: listMutes
      summary: List muted users
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      parameters: [{$ref: "#/components/parameters/Cursor"}, {$ref: "#/components/parameters/Limit"}]
      responses:
        "200":
          description: By id.
          content: {application/json: {schema: {$ref: "#/components/schemas/ActorPage"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/users/{id}/block:
    parameters: [{$ref: "#/components/parameters/ID"}]
    put:
      tags: [Preferences]
      operationId: block
      summary: Block a user
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      description: Acts as a mute. They also cannot comment on the caller's posts, reply to the caller, edit such comments, or follow the caller. If they follow the caller now, that ends.
      responses:
        "200":
          description: Blocked.
          content: {application/json: {schema: {$ref: "#/components/schemas/BlockState"}}}
        "404":
          description: "`user_not_found`: the user has been erased."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "422":
          description: "`self_block`"
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      tags: [Preferences]
      operationId: unblock
      summary: Unblock a user
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      description: "Their earlier items return, unless the caller also mutes them."
      responses:
        "200":
          description: Not blocked.
          content: {application/json: {schema: {$ref: "#/components/schemas/BlockState"}}}
        "422":
          description: "`self_block`"
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/blocks:
    get:
      tags: [Preferences]
      operationId: listBlocks
      summary: List blocked users
      security: [{userToken: []}, {serviceKey: [], actAs: []}]
      parameters: [{$ref: "#/components/parameters/Cursor"}, {$ref: "#/components/parameters/Limit"}]
      responses:
        "200":
          description: By id.
          content: {application/json: {schema: {$ref: "#/components/schemas/ActorPage"}}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/events:
    post:
      tags: [Events]
      operationId: fireEvents
      summary: Send events
      security: [{serviceKey: []}]
      description: All are stored, or none. Each gets an `id` and a `time` if it has none.
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - {$ref: "#/components/schemas/Event"}
                - {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/Event"}}
            example: {topic: like, userId: 112, entityType: 1, entityId: 237, entityUserId: 111, data: {postId: 237}}
      responses:
        "202":
          description: The events are durable.
          content: {application/json: {schema: {$ref: "#/components/schemas/Accepted"}}}
        "413":
          description: "`too_many_events` past 1,000, or `event_too_large` past 64 KiB."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        "422":
          description: "`invalid_event`, `unknown_topic` or `idempotency_key_reused`. The detail says which event."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/announcements:
    get:
      tags: [Announcements]
      operationId: listAnnouncements
      summary: List announcements
      security: [{serviceKey: []}]
      parameters: [{$ref: "#/components/parameters/Cursor"}, {$ref: "#/components/parameters/Limit"}]
      responses:
        "200":
          description: Those not withdrawn, newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/AnnouncementPage"}}}
        default: {$ref: "#/components/responses/Error"}
    post:
      tags: [Announcements]
      operationId: announce
      summary: Announce
      security: [{serviceKey: []}]
      parameters: [{$ref: "#/components/parameters/IdempotencyKey"}]
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/AnnouncementInput"}
            example: {title: Maintenance on Sunday, url: /notices/7, all: true}
      responses:
        "202":
          description: It is durable, and reaches the inboxes in the background.
          content: {application/json: {schema: {$ref: "#/components/schemas/Created"}}}
        "422":
          description: "`invalid_audience`, `missing_field`, `invalid_field`, `invalid_url`, `too_long`, `too_many_items` or `idempotency_key_reused`."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/announcements/{id}:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      tags: [Announcements]
      operationId: getAnnouncement
      summary: Read an announcement's progress
      security: [{serviceKey: []}]
      responses:
        "200":
          description: The announcement.
          content: {application/json: {schema: {$ref: "#/components/schemas/Announcement"}}}
        "404":
          description: "`announcement_not_found`"
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      tags: [Announcements]
      operationId: withdraw
      summary: Withdraw an announcement
      security: [{serviceKey: []}]
      description: Stops it, and removes it from the inboxes that it has reached.
      responses:
        "204": {description: "Withdrawn, now or before."}
        "404":
          description: "`announcement_not_found`"
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/admin/status:
    get:
      tags: [Admin]
      operationId: getStatus
      summary: See how far behind delivery is
      security: [{serviceKey: []}]
      responses:
        "200":
          description: The counts.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/admin/overview:
    get:
      tags: [Admin]
      operationId: getOverview
      summary: See topics, groups, the outbox and the queues
      security: [{serviceKey: []}]
      responses:
        "200":
          description: The state now. With the broker down, it holds what the database can tell.
          content: {application/json: {schema: {$ref: "#/components/schemas/Overview"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/admin/dead-letters:
    get:
      tags: [Admin]
      operationId: listDeadLetters
      summary: List dead letters
      security: [{serviceKey: []}]
      parameters:
        - {name: queue, in: query, description: Only this queue's., schema: {type: string}}
        - {$ref: "#/components/parameters/Cursor"}
        - {$ref: "#/components/parameters/Limit"}
      responses:
        "200":
          description: Oldest first, without their payloads.
          content: {application/json: {schema: {$ref: "#/components/schemas/DeadLetterPage"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/admin/dead-letters/replay:
    post:
      tags: [Admin]
      operationId: replayDeadLetters
      summary: Replay many dead letters
      security: [{serviceKey: []}]
      description: A call that runs out of time has replayed some, and can be repeated for the rest.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ReplayInput"}
            example: {queue: webhook}
      responses:
        "200":
          description: They are back in their queues.
          content: {application/json: {schema: {$ref: "#/components/schemas/Replayed"}}}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/admin/dead-letters/{id}:
    parameters: [{$ref: "#/components/parameters/ID"}]
    get:
      tags: [Admin]
      operationId: getDeadLetter
      summary: Read a dead letter
      security: [{serviceKey: []}]
      responses:
        "200":
          description: The dead letter, with its payload.
          content: {application/json: {schema: {$ref: "#/components/schemas/DeadLetter"}}}
        "404": {$ref: "#/components/responses/DeadLetterNotFound"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      tags: [Admin]
      operationId: dropDeadLetter
      summary: Drop a dead letter
      security: [{serviceKey: []}]
      responses:
        "204": {description: Deleted for good.}
        "404": {$ref: "#/components/responses/DeadLetterNotFound"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/admin/dead-letters/{id}/replay:
    parameters: [{$ref: "#/components/parameters/ID"}]
    post:
      tags: [Admin]
      operationId: replayDeadLetter
      summary: Replay a dead letter
      security: [{serviceKey: []}]
      responses:
        "204": {description: "It is back in its queue, with all its attempts."}
        "404": {$ref: "#/components/responses/DeadLetterNotFound"}
        default: {$ref: "#/components/responses/Error"}

  /healthz:
    get:
      tags: [Server]
      operationId: health
      summary: Liveness
      security: []
      responses:
        "200":
          description: The process is running.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        default: {$ref: "#/components/responses/Error"}
  /readyz:
    get:
      tags: [Server]
      operationId: readiness
      summary: Readiness
      security: []
      description: Kafka and Redis play no part, as requests succeed without them.
      responses:
        "200":
          description: The database answers.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        "503":
          description: "`database_unavailable` or `stopping`."
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      tags: [Server]
      operationId: metrics
      summary: Prometheus metrics
      security: [{metricsKey: []}, {serviceKey: []}]
      responses:
        "200": {description: This process's metrics., content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Error"}
  /openapi.yaml:
    get:
      tags: [Server]
      operationId: openAPIYAML
      summary: This document, as YAML
      security: []
      responses:
        "200": {description: The document., content: {application/yaml: {}}}
        "304": {$ref: "#/components/responses/NotModified"}
        default: {$ref: "#/components/responses/Error"}
  /openapi.json:
    get:
      tags: [Server]
      operationId: openAPIJSON
      summary: This document, as JSON
      security: []
      responses:
        "200": {description: The document., content: {application/json: {}}}
        "304": {$ref: "#/components/responses/NotModified"}
        default: {$ref: "#/components/responses/Error"}
  /docs:
    get:
      tags: [Server]
      operationId: docs
      summary: This document, as a page
      security: []
      responses:
        "200": {description: The page., content: {text/html: {}}}
        "304": {$ref: "#/components/responses/NotModified"}
        default: {$ref: "#/components/responses/Error"}
  /docs/:
    get:
      tags: [Server]
      operationId: docsRedirect
      summary: A redirect to this page
      security: []
      responses:
        "308": {description: "`Location` leads to `/docs`."}
        default: {$ref: "#/components/responses/Error"}
  /admin/:
    get:
      tags: [Server]
      operationId: consoleRedirect
      summary: A redirect to the console
      security: []
      responses:
        "308": {description: "`Location` leads to `/admin`."}
        default: {$ref: "#/components/responses/Error"}
  /admin:
    get:
      tags: [Server]
      operationId: console
      summary: The operator's console
      security: []
      description: The page holds no data. It asks for the service key, and calls the admin API with it.
      responses:
        "200": {description: The page., content: {text/html: {}}}
        "304": {$ref: "#/components/responses/NotModified"}
        default: {$ref: "#/components/responses/Error"}
  /inbox.js:
    get:
      tags: [Server]
      operationId: inboxScript
      summary: The inbox component
      security: []
      responses:
        "200": {description: A module that defines `<tidings-inbox>`., content: {text/javascript: {}}}
        "304": {$ref: "#/components/responses/NotModified"}
        default: {$ref: "#/components/responses/Error"}
  /comments.js:
    get:
      tags: [Server]
      operationId: commentsScript
      summary: The comments component
      security: []
      responses:
        "200": {description: A module that defines `<tidings-comments>`., content: {text/javascript: {}}}
        "304": {$ref: "#/components/responses/NotModified"}
        default: {$ref: "#/components/responses/Error"}
  /push-worker.js:
    get:
      tags: [Server]
      operationId: pushWorker
      summary: The service worker that shows pushes
      security: []
      responses:
        "200": {description: "A classic script, to register or to load with `importScripts`.", content: {text/javascript: {}}}
        "304": {$ref: "#/components/responses/NotModified"}
        default: {$ref: "#/components/responses/Error"}
  /api/v1/phrases:
    get:
      tags: [Server]
      operationId: getPhrases
      summary: The components' words in one language
      description: Any origin may read them. The answer depends on the URL alone, and has an `ETag`.
      security: []
      parameters:
        - {name: lang, in: query, description: A language tag. One that has no language file gives English., schema: {type: string}, example: zh-CN}
      responses:
        "200":
          description: The phrases of the closest language.
          content:
            application/json:
              schema:
                type: object
                required: [lang, phrases]
                properties:
                  lang: {type: string, description: The language that was chosen.}
                  phrases:
                    type: object
                    description: Each phrase by its key, as plural forms by category. Placeholders are written `{name}`.
                    additionalProperties: {type: object, required: [other], additionalProperties: {type: string}}
              example: {lang: en, phrases: {muteUser: {other: "Mute {name}"}}}
        "304": {$ref: "#/components/responses/NotModified"}
        default: {$ref: "#/components/responses/Error"}
  /assets/{file}:
    get:
      tags: [Server]
      operationId: asset
      summary: A file that the pages load
      security: []
      parameters:
        - {name: file, in: path, required: true, schema: {type: string}, example: inbox.js}
      responses:
        "200": {description: The file., content: {"*/*": {}}}
        "304": {$ref: "#/components/responses/NotModified"}
        "404":
          description: "`file_not_found`"
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    userToken:
      type: http
      scheme: bearer
      bearerFormat: JWT
      description: A JWT that the forum signs by HS256, HS384 or HS512 with `TIDINGS_JWT_SECRET`. `sub` is the user's id, `aud` is `tidings`, and `exp` is required. With a `scope` of `inbox`, it cannot comment, edit, delete, report, like or follow.
    serviceKey:
      type: http
      scheme: bearer
      description: "`TIDINGS_SERVICE_KEY`, for the forum's backend. It is never rate-limited."
    actAs:
      type: apiKey
      in: header
      name: X-User-Id
      description: "`X-User-Id: N` beside the service key. The backend then acts as that user, with that user's rights only."
    streamToken:
      type: apiKey
      in: query
      name: token
      description: "`?token=` with a token from `POST /api/v1/notifications/stream-token`."
    signedLink:
      type: apiKey
      in: query
      name: token
      description: The `?token=` of a link in a mail or a push. It opens that link alone.
    metricsKey:
      type: http
      scheme: bearer
      description: "`TIDINGS_METRICS_KEY`, which opens `/metrics` and nothing else."

  parameters:
    ID: {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/ID"}}
    IDs:
      name: ids
      in: query
      required: true
      explode: false
      description: Separated by commas.
      schema: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/ID"}}
    Cursor: {name: cursor, in: query, description: A cursor that this list gave out., schema: {type: string}}
    Page: {name: page, in: query, description: "A page number, in place of a cursor. The reply then has `total`. `page` times `limit` is at most 5,000.", schema: {type: integer, minimum: 1, maximum: 5000}}
    Limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}
    Order: {name: order, in: query, description: "Send it with every page. `top` puts the most liked first.", schema: {type: string, enum: [oldest, newest, top], default: oldest}}
    Around: {name: around, in: query, description: Opens the page that holds this comment. A cursor overrules it., schema: {$ref: "#/components/schemas/OptionalID"}}
    Lang:
      name: lang
      in: query
      description: The language of `text`, such as `en` or `zh-CN`. Without it the user's `locale` decides, then `Accept-Language`, then `TIDINGS_LOCALE`.
      schema: {type: string}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: For 24 hours, the same caller, key and request get the first answer again. Another request gets 422.
      schema: {type: string, maxLength: 255}

  responses:
    Error:
      description: >-
        What any call can get.
        **400** `malformed_json`, `incomplete_body`, `unknown_field`, `invalid_field`, `invalid_id`, `invalid_parameter`, `invalid_cursor`, `invalid_header`.
        **401** `unauthenticated`, `invalid_token`, `token_expired`, `user_erased`.
        **403** `backend_only`, `user_required`, `insufficient_scope`, `origin_not_allowed`.
        **404** `route_not_found`.
        **405** `method_not_allowed`.
        **413** `body_too_large`.
        **429** `rate_limited`.
        **500** `internal`.
        **503** `overloaded`, `timeout`, `database_unavailable`, `stopping`.
      headers:
        Retry-After: {description: "Seconds to wait, with every 429 and 503.", schema: {type: integer, minimum: 1}}
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Invalid:
      description: "`missing_field`, `invalid_field`, `invalid_url`, `too_long`, `too_many_items`, `too_deeply_nested`, `unknown_type` or `idempotency_key_reused`."
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    NotVisible:
      description: "`user_suspended`, or `comment_not_visible` if the comment is the caller's own and is pending or hidden."
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Suspended: {description: "`user_suspended`", content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}}
    UserNotFound: {description: "`user_not_found`", content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}}
    PostNotFound: {description: "`post_not_found`", content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}}
    CommentNotFound: {description: "`comment_not_found`", content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}}
    NotificationNotFound: {description: "`notification_not_found`", content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}}
    DeadLetterNotFound: {description: "`dead_letter_not_found`", content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}}
    NotModified: {description: The copy that `If-None-Match` names is current.}

  schemas:
    ID: {type: string, pattern: "^[1-9][0-9]{0,18}$", description: "A whole number from 1 to 2^63-1, in decimal.", example: "237"}
    # It has no example, because "Try it out" would send one as a filter.
    OptionalID: {type: string, pattern: "^[1-9][0-9]{0,18}$", description: An id in a parameter that may be left out.}
    IDInput:
      description: An id, as a string or a number.
      oneOf:
        - {$ref: "#/components/schemas/ID"}
        - {type: integer, format: int64, minimum: 1}
    Seq: {type: integer, format: int64, minimum: 0, description: A position in one user's inbox. It rises with each new or grown item.}
    Type: {type: string, description: "`reply`, `mention`, `comment`, `like`, `follow`, `post`, `announcement`, or a type that the forum has declared.", example: like}
    CommentState:
      type: string
      enum: [visible, pending, hidden]
      description: A `pending` or `hidden` comment exists only for its author and the forum.
    Level:
      type: string
      enum: [watch, normal, mute]
      description: "`watch` tells of every comment, and is the author's default. `mute` silences the post, likes and mentions too."
    Problem:
      type: object
      required: [type, title, status, detail, code]
      properties:
        type: {type: string, enum: ["about:blank"]}
        title: {type: string, description: The status in words.}
        status: {type: integer, minimum: 400, maximum: 599}
        detail: {type: string, minLength: 1, description: "The cause, for people. Its wording may change."}
        code: {type: string, description: "The cause, for programs. It is stable."}
      example: {type: "about:blank", title: Not Found, status: 404, detail: there is no such post, code: post_not_found}

    UserInput:
      type: object
      additionalProperties: false
      properties:
        username: {type: string, minLength: 1, maxLength: 64, description: "Required for a new user, unless `suspended` is the only field. Unique whatever its case, with no space at either end."}
        displayName: {type: string, nullable: true, maxLength: 100}
        avatarUrl: {type: string, nullable: true, maxLength: 2000, description: "An http or https URL, or a path that starts with `/`."}
        locale: {type: string, nullable: true, maxLength: 35, description: A language tag such as `zh-CN`.}
        email: {type: string, nullable: true, maxLength: 254, description: "Where mail goes, as a bare address. Give only one that the forum has verified."}
        timeZone: {type: string, nullable: true, description: "An IANA name such as `Asia/Shanghai`, for quiet hours and daily digests."}
        audiences: {type: array, nullable: true, maxItems: 100, items: {type: string, minLength: 1, maxLength: 64}, description: The private posts that the user may see.}
        suspended: {type: boolean, nullable: true, description: "A suspended user cannot comment, like, follow or report. Their items leave other inboxes until the suspension ends."}
    Actor:
      description: A user beside a comment or a notification. Of one who is not registered, only the id is known.
      type: object
      required: [id, username, displayName, avatarUrl]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        username: {type: string, nullable: true}
        displayName: {type: string, nullable: true}
        avatarUrl: {type: string, nullable: true}
      example: {id: "112", username: bob, displayName: Bob, avatarUrl: /avatars/112.png}
    Mention:
      type: object
      required: [id, username, displayName, avatarUrl, name]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        username: {type: string, nullable: true}
        displayName: {type: string, nullable: true}
        avatarUrl: {type: string, nullable: true}
        name: {type: string, nullable: true, description: "The name after the `@`, case-folded. It differs from `username` after a rename, and is null for a mention given by id."}
    User:
      type: object
      required: [id, username, displayName, avatarUrl, followerCount, followingCount, likesReceived, following]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        username: {type: string, nullable: true, description: Null for a follower or a suspended user who is not registered.}
        displayName: {type: string, nullable: true}
        avatarUrl: {type: string, nullable: true}
        followerCount: {type: integer, format: int64, minimum: 0}
        followingCount: {type: integer, format: int64, minimum: 0}
        likesReceived: {type: integer, format: int64, minimum: 0}
        following: {type: boolean, description: Whether the caller follows this user.}
        followedAt: {type: string, format: date-time, description: "Only in a list of followers, or of those followed."}
        locale: {type: string, nullable: true, description: Shown to the forum alone.}
        email: {type: string, nullable: true, description: Shown to the forum alone.}
        emailRefused: {type: boolean, description: "Whether the mail server has refused `email`, which then gets no mail until it changes. Shown to the forum alone."}
        timeZone: {type: string, nullable: true, description: Shown to the forum alone.}
        audiences: {type: array, items: {type: string}, description: Shown to the forum alone.}
        suspended: {type: boolean, description: Shown to the forum alone.}
      example: {id: "111", username: alice, displayName: Alice, avatarUrl: null, followerCount: 12, followingCount: 3, likesReceived: 40, following: false}

    PostInput:
      type: object
      additionalProperties: false
      properties:
        authorId: {allOf: [{$ref: "#/components/schemas/IDInput"}], description: Required for a new post.}
        title: {type: string, minLength: 1, maxLength: 500, description: Required for a new post.}
        url: {type: string, nullable: true, maxLength: 2000, description: "An http or https URL, or a path that starts with `/`. It may hold `{commentId}`."}
        audience: {type: string, nullable: true, maxLength: 64, description: Null or empty makes the post public.}
        locked: {type: boolean, nullable: true, description: "A locked post takes no comments, and only the forum can edit those that it has."}
        hidden: {type: boolean, nullable: true, description: "A hidden post is a 404 to every user, and its items are away until it is shown again."}
        notifyFollowers: {type: boolean, nullable: true, default: false, description: "Fires `post`, only when the post is created."}
    Post:
      type: object
      required: [id, authorId, title, url, audience, locked, hidden, likeCount, commentCount, topLevelCount, lastCommentAt, liked, subscription, createdAt]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        authorId: {allOf: [{$ref: "#/components/schemas/ID"}], nullable: true, description: Null for an imported post by a guest.}
        title: {type: string}
        url: {type: string, nullable: true}
        audience: {type: string, nullable: true}
        locked: {type: boolean}
        hidden: {type: boolean}
        likeCount: {type: integer, format: int64, minimum: 0}
        commentCount: {type: integer, format: int64, minimum: 0, description: "Visible comments, replies included. Placeholders do not count."}
        topLevelCount: {type: integer, format: int64, minimum: 0, description: "The top-level comments that everybody sees, placeholders included."}
        lastCommentAt: {type: string, format: date-time, nullable: true}
        liked: {type: boolean, description: Whether the caller likes it.}
        subscription: {$ref: "#/components/schemas/Level"}
        createdAt: {type: string, format: date-time}
      example:
        id: "237"
        authorId: "111"
        title: Tuning Kafka
        url: "/posts/237#comment-{commentId}"
        audience: null
        locked: false
        hidden: false
        likeCount: 2
        commentCount: 5
        topLevelCount: 3
        lastCommentAt: "2027-01-02T07:00:00.000123Z"
        liked: true
        subscription: normal
        createdAt: "2027-01-01T09:30:00Z"

    CommentInput:
      required: [content]
      type: object
      additionalProperties: false
      properties:
        content: {type: string, minLength: 1, maxLength: 10000}
        parentId: {allOf: [{$ref: "#/components/schemas/IDInput"}], nullable: true, description: "The comment answered, at either level."}
        mentionIds: {type: array, nullable: true, maxItems: 20, items: {$ref: "#/components/schemas/IDInput"}, description: Replaces the `@username` mentions found in `content`.}
        state: {allOf: [{$ref: "#/components/schemas/CommentState"}], nullable: true, description: "For the forum alone, when it posts as a user. It overrules the review settings."}
    CommentEdit:
      description: "It needs at least one of `content`, `state` and `pinned`."
      type: object
      additionalProperties: false
      properties:
        content: {type: string, minLength: 1, maxLength: 10000}
        mentionIds: {type: array, nullable: true, maxItems: 20, items: {$ref: "#/components/schemas/IDInput"}, description: Replaces the `@username` mentions found in `content`.}
        state: {allOf: [{$ref: "#/components/schemas/CommentState"}], nullable: true, description: For the forum alone.}
        pinned: {type: boolean, nullable: true, description: For the forum alone. A post can have 10 pinned top-level comments.}
        ifEditedAt: {type: string, format: date-time, nullable: true, description: "The `editedAt` that the caller read, null included. If the comment has another by now, nothing changes."}
    Comment:
      type: object
      required: [id, postId, rootId, parentId, author, replyTo, content, mentions, likeCount, liked, replyCount, createdAt, editedAt, deleted, state, pinned]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        postId: {$ref: "#/components/schemas/ID"}
        rootId: {allOf: [{$ref: "#/components/schemas/ID"}], nullable: true, description: The top-level comment that a reply is under.}
        parentId: {allOf: [{$ref: "#/components/schemas/ID"}], nullable: true, description: The comment that a reply answers.}
        author: {allOf: [{$ref: "#/components/schemas/Actor"}], nullable: true, description: Null in a placeholder.}
        replyTo: {allOf: [{$ref: "#/components/schemas/Actor"}], nullable: true, description: The author of the comment answered.}
        content: {type: string, description: "The text as typed, which the forum must escape or render. Empty in a placeholder."}
        mentions: {type: array, maxItems: 20, items: {$ref: "#/components/schemas/Mention"}, description: "Whom it mentions, so that a page can highlight only those."}
        likeCount: {type: integer, format: int64, minimum: 0}
        liked: {type: boolean, description: Whether the caller likes it.}
        replyCount: {type: integer, format: int64, minimum: 0, description: Its visible replies.}
        createdAt: {type: string, format: date-time}
        editedAt: {type: string, format: date-time, nullable: true}
        deleted: {type: boolean, description: "True for a placeholder, which stands above the replies of a comment that is deleted or that the caller may not read."}
        state: {allOf: [{$ref: "#/components/schemas/CommentState"}], description: A placeholder has `hidden` unless its comment is deleted.}
        pinned: {type: boolean}
        replies: {type: array, maxItems: 3, items: {$ref: "#/components/schemas/Comment"}, description: "The first replies, in a list of a post's comments."}
        moreReplies: {type: boolean, description: "True if the caller can list more than `replies`, counting their own pending and hidden ones."}
        postTitle: {type: string, description: "Only in the list of all comments, as are the fields below."}
        url: {type: string, nullable: true, description: "The post's, with `{commentId}` filled in."}
        authorSuspended: {type: boolean}
        reportCount: {type: integer, format: int64, minimum: 0}
        reports: {type: array, maxItems: 3, items: {$ref: "#/components/schemas/Report"}, description: Up to three of them.}
      example:
        id: "8"
        postId: "237"
        rootId: null
        parentId: null
        author: {id: "112", username: bob, displayName: null, avatarUrl: null}
        replyTo: null
        content: Thanks, @alice!
        mentions: [{id: "111", username: alice, displayName: null, avatarUrl: null, name: alice}]
        likeCount: 0
        liked: false
        replyCount: 0
        createdAt: "2027-01-02T07:00:00.000123Z"
        editedAt: null
        deleted: false
        state: visible
        pinned: false
    ReportInput:
      type: object
      additionalProperties: false
      required: [reason]
      properties:
        reason: {type: string, minLength: 1, maxLength: 500}
    Report:
      type: object
      required: [user, reason, createdAt]
      properties:
        user: {$ref: "#/components/schemas/Actor"}
        reason: {type: string, description: The text as typed.}
        createdAt: {type: string, format: date-time}
    ReportState:
      type: object
      required: [reported]
      properties:
        reported: {type: boolean}

    Liker:
      type: object
      required: [id, username, displayName, avatarUrl, likedAt]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        username: {type: string, nullable: true}
        displayName: {type: string, nullable: true}
        avatarUrl: {type: string, nullable: true}
        likedAt: {type: string, format: date-time}
    LikeState:
      type: object
      required: [liked, likeCount]
      properties:
        liked: {type: boolean}
        likeCount: {type: integer, format: int64, minimum: 0}
      example: {liked: true, likeCount: 2}
    FollowState:
      type: object
      required: [following, followerCount]
      properties:
        following: {type: boolean}
        followerCount: {type: integer, format: int64, minimum: 0}
      example: {following: true, followerCount: 12}
    MuteState:
      type: object
      required: [muted]
      properties:
        muted: {type: boolean}
    BlockState:
      type: object
      required: [blocked]
      properties:
        blocked: {type: boolean}
    Subscription:
      additionalProperties: false
      type: object
      required: [level]
      properties:
        level: {$ref: "#/components/schemas/Level"}

    Notification:
      type: object
      required: [id, seq, type, read, actorCount, actors, entityType, entityId, postId, postTitle, commentId, excerpt, url, text, data, createdAt, updatedAt]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        seq: {$ref: "#/components/schemas/Seq"}
        type: {$ref: "#/components/schemas/Type"}
        read: {type: boolean}
        actorCount: {type: integer, format: int64, minimum: 0}
        actors: {type: array, maxItems: 3, items: {$ref: "#/components/schemas/Actor"}, description: The newest three. An announcement has none.}
        entityType: {type: integer, nullable: true, minimum: 1, description: "What was acted on: 1 post, 2 comment, 3 user, or a number of the forum's own for a declared type. Null if there is nothing."}
        entityId: {allOf: [{$ref: "#/components/schemas/ID"}], nullable: true, description: Its id or that of the announcement.}
        postId: {allOf: [{$ref: "#/components/schemas/ID"}], nullable: true, description: The post on which it happened.}
        postTitle: {type: string, nullable: true}
        commentId: {allOf: [{$ref: "#/components/schemas/ID"}], nullable: true, description: The comment written or liked.}
        excerpt: {type: string, nullable: true, description: "Up to 200 characters of the comment, or an announcement's body."}
        url: {type: string, nullable: true, description: "The post's, with `{commentId}` filled in, or the announcement's."}
        text: {type: string, description: A finished sentence in plain text.}
        data: {type: object, nullable: true, additionalProperties: true, description: "For a declared type, the `data` of the newest event."}
        createdAt: {type: string, format: date-time}
        updatedAt: {type: string, format: date-time}
      example:
        id: "3326683750974675158"
        seq: 42
        type: like
        read: false
        actorCount: 1
        actors: [{id: "112", username: bob, displayName: Bob, avatarUrl: null}]
        entityType: 1
        entityId: "237"
        postId: "237"
        postTitle: Tuning Kafka
        commentId: null
        excerpt: null
        url: /posts/237
        text: Bob liked your post “Tuning Kafka”
        data: null
        createdAt: "2027-01-02T07:00:00.000123Z"
        updatedAt: "2027-01-02T07:00:00.000123Z"
    Summary:
      description: It counts items, not actors.
      type: object
      required: [seq, unread, unseen, types]
      properties:
        seq: {$ref: "#/components/schemas/Seq"}
        unread: {type: integer, format: int64, minimum: 0}
        unseen: {type: integer, format: int64, minimum: 0, description: "The badge: unread items that came or grew since the user last looked."}
        types: {type: object, additionalProperties: {$ref: "#/components/schemas/TypeSummary"}, description: One entry for each type.}
      example:
        seq: 42
        unread: 1
        unseen: 1
        types:
          follow:
            total: 1
            unread: 1
            latest:
              id: "2850178704830799622"
              seq: 42
              type: follow
              read: false
              actorCount: 1
              actors: [{id: "112", username: bob, displayName: Bob, avatarUrl: null}]
              entityType: 3
              entityId: "111"
              postId: null
              postTitle: null
              commentId: null
              excerpt: null
              url: null
              text: Bob followed you
              data: null
              createdAt: "2027-01-02T07:00:00.000123Z"
              updatedAt: "2027-01-02T07:00:00.000123Z"
          reply: {total: 0, unread: 0, latest: null}
    TypeLabel:
      type: object
      required: [name, label]
      properties:
        name: {$ref: "#/components/schemas/Type"}
        label: {type: string, description: Its name for people.}
    TypeSummary:
      type: object
      required: [total, unread, latest]
      properties:
        total: {type: integer, format: int64, minimum: 0}
        unread: {type: integer, format: int64, minimum: 0}
        latest: {allOf: [{$ref: "#/components/schemas/Notification"}], nullable: true, description: The item with the highest `seq`.}
    ReadInput:
      description: "Either `ids` alone, or `through`, `postId` or both, with or without `type`. Whatever came or grew after `through` stays unread."
      type: object
      additionalProperties: false
      properties:
        ids: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/IDInput"}}
        through: {$ref: "#/components/schemas/Seq"}
        postId: {$ref: "#/components/schemas/IDInput"}
        type: {$ref: "#/components/schemas/Type"}
    SeenInput:
      required: [through]
      type: object
      additionalProperties: false
      properties:
        through: {$ref: "#/components/schemas/Seq"}
    StreamToken:
      type: object
      required: [token, expiresAt]
      properties:
        token: {type: string}
        expiresAt: {type: string, format: date-time}
    Preferences:
      type: object
      required: [types, digest, quietHours]
      properties:
        types: {type: object, additionalProperties: {$ref: "#/components/schemas/Channels"}, description: One entry for each type.}
        digest: {$ref: "#/components/schemas/Digest"}
        quietHours: {$ref: "#/components/schemas/QuietHours"}
      example:
        types:
          reply: {inbox: true, webhook: true, email: true, push: true}
          like: {inbox: true, webhook: false, email: false, push: false}
        digest: daily
        quietHours: {from: "22:00", to: "07:00"}
    PreferencesInput:
      type: object
      additionalProperties: false
      properties:
        types: {type: object, additionalProperties: {$ref: "#/components/schemas/Channels"}, description: By type.}
        digest: {$ref: "#/components/schemas/Digest"}
        quietHours: {$ref: "#/components/schemas/QuietHours"}
    Digest:
      description: When mail goes out. `soon`, the default, is after `TIDINGS_MAIL_DELAY`. `daily` is at 08:00 in the user's time zone, and `weekly` at that hour on Monday.
      type: string
      enum: [soon, daily, weekly, never]
    QuietHours:
      description: Mail and pushes wait between these two different times, on the user's clock. Null is none.
      type: object
      nullable: true
      additionalProperties: false
      required: [from, to]
      properties:
        from: {type: string, pattern: "^([01]?[0-9]|2[0-3]):[0-5][0-9]$"}
        to: {type: string, pattern: "^([01]?[0-9]|2[0-3]):[0-5][0-9]$"}
      example: {from: "22:00", to: "07:00"}
    Channels:
      description: A switch for the inbox and one for each channel, such as `webhook`, `email` and `push`. By default the last two are on only for `reply`, `mention` and `comment`, and the others for every type. A channel sends items, so it needs the inbox on too.
      type: object
      additionalProperties: {type: boolean}
      properties:
        inbox: {type: boolean}
      example: {inbox: true, webhook: false}

    Event:
      description: >-
        `userId` did something to an entity that `entityUserId` owns. A built-in topic needs all four numbers,
        except that `delete` needs only the entity. Numbers may be written as strings. Unknown fields are ignored.
      type: object
      additionalProperties: true
      required: [topic]
      properties:
        id: {type: string, maxLength: 128, description: Two events with one id are the same event.}
        source: {type: string}
        time: {type: string, format: date-time}
        topic: {type: string, description: "`comment`, `like`, `follow`, `unlike`, `unfollow`, `edit`, `delete`, `post`, that of a declared type, or one in `TIDINGS_TOPICS`."}
        userId: {$ref: "#/components/schemas/IDInput"}
        entityType: {type: integer, minimum: 0, description: "1 post, 2 comment, 3 user."}
        entityId: {$ref: "#/components/schemas/IDInput"}
        entityUserId: {$ref: "#/components/schemas/IDInput"}
        data: {type: object, nullable: true, description: "Tidings reads `postId`, `commentId`, `postAuthorId` and `mentionIds`."}
    Accepted:
      type: object
      required: [ids]
      properties:
        ids: {type: array, items: {type: string}, description: "The events' ids, in the order sent."}

    AnnouncementInput:
      description: "Either `userIds` or `all: true`."
      required: [title]
      type: object
      additionalProperties: false
      properties:
        title: {type: string, minLength: 1, maxLength: 500}
        body: {type: string, nullable: true, maxLength: 10000}
        url: {type: string, nullable: true, maxLength: 2000, description: "An http or https URL, or a path that starts with `/`."}
        userIds: {type: array, nullable: true, maxItems: 100000, items: {$ref: "#/components/schemas/IDInput"}}
        all: {type: boolean, nullable: true, description: Every user registered by now.}
    Announcement:
      type: object
      required: [id, title, body, url, audience, total, unregistered, stored, done, failed, createdAt]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        title: {type: string}
        body: {type: string, nullable: true}
        url: {type: string, nullable: true}
        audience: {type: string, nullable: true, description: "`all` or `listed`. Null for one that the first release made."}
        total: {type: integer, format: int64, minimum: 0, description: The size of its audience.}
        unregistered: {type: integer, format: int64, minimum: 0, description: "The listed ids that were no registered user's when it was made. They get it too, but may be mistakes."}
        stored: {type: integer, format: int64, minimum: 0, description: The inboxes that have taken it. Users who turned announcements off or were erased never do.}
        done: {type: boolean}
        failed: {type: boolean, description: "True while some part of the sending is a dead letter in the queue `fanout`. Replay it to go on."}
        createdAt: {type: string, format: date-time}
      example: {id: "7", title: Maintenance on Sunday, body: null, url: /notices/7, audience: all, total: 5000, unregistered: 0, stored: 3500, done: false, failed: false, createdAt: "2027-01-02T07:00:00Z"}
    Created:
      type: object
      required: [id]
      properties:
        id: {$ref: "#/components/schemas/ID"}

    Status:
      type: object
      required: [pending, retrying, dead, capped]
      properties:
        pending: {type: integer, format: int64, minimum: 0, nullable: true, description: "0 only when all that was accepted has reached the inboxes or is dead, and null when the broker cannot be asked."}
        retrying: {type: integer, format: int64, minimum: 0}
        dead: {type: integer, format: int64, minimum: 0}
        capped: {type: boolean, description: "Jobs are counted up to 1,000 for each queue and state. If this is true, some count stopped there, and the figures are lower bounds."}
      example: {pending: 12, retrying: 0, dead: 0, capped: false}
    Overview:
      type: object
      required: [time, transport, brokerError, topics, groups, outbox, queues, countLimit, fanoutRemaining, fanoutCapped]
      properties:
        time: {type: string, format: date-time}
        transport: {type: string, enum: [memory, kafka, redis]}
        brokerError: {type: string, nullable: true, description: "Why `topics` is empty and `groups` holds only the relay, if the broker is down."}
        topics: {type: array, items: {$ref: "#/components/schemas/Topic"}}
        groups: {type: array, items: {$ref: "#/components/schemas/Group"}}
        outbox: {$ref: "#/components/schemas/Outbox"}
        queues: {type: array, items: {$ref: "#/components/schemas/Queue"}}
        countLimit: {type: integer, format: int64, minimum: 1, description: "Each count in `queues` stops here, and then means that many or more."}
        fanoutRemaining: {type: integer, format: int64, minimum: 0, description: About how many recipients the fan-outs under way have left.}
        fanoutCapped: {type: boolean, description: "True if more than 100 fan-outs are under way, and only 100 are counted."}
    Topic:
      type: object
      required: [name, partitions]
      properties:
        name: {type: string}
        partitions: {type: array, items: {$ref: "#/components/schemas/Partition"}}
    Partition:
      type: object
      required: [id, first, end]
      properties:
        id: {type: integer, minimum: 0}
        first: {type: integer, format: int64, minimum: 0, description: The oldest offset kept.}
        end: {type: integer, format: int64, minimum: 0, description: The next offset to be written.}
    Group:
      type: object
      required: [name, behind, partitions]
      properties:
        name: {type: string}
        behind: {type: integer, format: int64, minimum: 0, description: The sum over its partitions.}
        partitions: {type: array, items: {$ref: "#/components/schemas/Lag"}}
    Lag:
      type: object
      required: [topic, partition, offset, end, behind]
      properties:
        topic: {type: string}
        partition: {type: integer, minimum: 0}
        offset: {type: integer, format: int64, minimum: 0, description: The next offset that the group will read.}
        end: {type: integer, format: int64, minimum: 0}
        behind: {type: integer, format: int64, minimum: 0, description: Records that it has yet to acknowledge.}
    Outbox:
      type: object
      required: [accepted, backlog, oldestAt]
      properties:
        accepted: {type: integer, format: int64, minimum: 0, description: Every event that it has ever taken.}
        backlog: {type: integer, format: int64, minimum: 0, description: "Events that the relay, or the inbox on the in-process queue, has yet to take."}
        oldestAt: {type: string, format: date-time, nullable: true}
    Queue:
      type: object
      required: [name, channel, waiting, running, retrying, dead, oldestAt, lastError, lastErrorAt]
      properties:
        name: {type: string}
        channel: {type: boolean, description: True if its jobs are the messages of the channel with that name.}
        waiting: {type: integer, format: int64, minimum: 0}
        running: {type: integer, format: int64, minimum: 0}
        retrying: {type: integer, format: int64, minimum: 0}
        dead: {type: integer, format: int64, minimum: 0}
        oldestAt: {type: string, format: date-time, nullable: true, description: When the oldest of the counted jobs that are not dead was queued.}
        lastError: {type: string, nullable: true, description: "The latest error of any job. Null once no job is retrying or dead, and none is left from before the error."}
        lastErrorAt: {type: string, format: date-time, nullable: true, description: "When it happened, if that is known."}
    DeadLetter:
      type: object
      required: [id, queue, key, origin, reason, attempts, createdAt]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        queue: {type: string}
        key: {type: string}
        origin: {type: string, description: "For an event, `topic/partition/offset@milliseconds`."}
        reason: {type: string}
        attempts: {type: integer, minimum: 0}
        createdAt: {type: string, format: date-time}
        payload: {type: string, format: byte, description: "The raw bytes, in Base64. A list leaves it out."}
        recipient: {allOf: [{$ref: "#/components/schemas/Actor"}], description: "Whom it was for. Only a channel's letter has this, `digest` and `notification`."}
        digest: {type: boolean, description: "True for a digest, whose `notification` is null."}
        notification: {allOf: [{$ref: "#/components/schemas/Notification"}], nullable: true, description: "The item as it is now, or null if it is no longer in the inbox."}
    ReplayInput:
      type: object
      additionalProperties: false
      properties:
        queue: {type: string, description: "Without it, every queue's are replayed."}
    Replayed:
      type: object
      required: [count]
      properties:
        count: {type: integer, minimum: 0}
    Health:
      type: object
      required: [status]
      properties:
        status: {type: string, enum: [ok]}

    UserPage:
      type: object
      required: [items, nextCursor]
      properties:
        items: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/User"}}
        nextCursor: {type: string, nullable: true, description: Null at the end.}
        total: {type: integer, format: int64, minimum: 0, description: The length of the whole list. Only a numbered page has it.}
    ActorPage:
      type: object
      required: [items, nextCursor]
      properties:
        items: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/Actor"}}
        nextCursor: {type: string, nullable: true, description: Null at the end.}
    LikerPage:
      type: object
      required: [items, nextCursor]
      properties:
        items: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/Liker"}}
        nextCursor: {type: string, nullable: true, description: Null at the end.}
        total: {type: integer, format: int64, minimum: 0, description: The length of the whole list. Only a numbered page has it.}
    PostPage:
      type: object
      required: [items, nextCursor]
      properties:
        items: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/Post"}}
        nextCursor: {type: string, nullable: true, description: Null at the end.}
    CommentPage:
      type: object
      required: [items, nextCursor]
      properties:
        items: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/Comment"}}
        nextCursor: {type: string, nullable: true, description: Null at the end.}
    ReportPage:
      type: object
      required: [items, nextCursor]
      properties:
        items: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/Report"}}
        nextCursor: {type: string, nullable: true, description: Null at the end.}
    TypeLabelPage:
      type: object
      required: [items, nextCursor]
      properties:
        items: {type: array, items: {$ref: "#/components/schemas/TypeLabel"}}
        nextCursor: {type: string, nullable: true, description: Always null.}
    NotificationPage:
      type: object
      required: [items, nextCursor]
      properties:
        items: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/Notification"}}
        nextCursor: {type: string, nullable: true, description: Null at the end.}
        total: {type: integer, format: int64, minimum: 0, description: The length of the whole list. Only a numbered page has it.}
    AnnouncementPage:
      type: object
      required: [items, nextCursor]
      properties:
        items: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/Announcement"}}
        nextCursor: {type: string, nullable: true, description: Null at the end.}
    DeadLetterPage:
      type: object
      required: [items, nextCursor]
      properties:
        items: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/DeadLetter"}}
        nextCursor: {type: string, nullable: true, description: Null at the end.}
    ThreadPage:
      type: object
      required: [items, nextCursor, prevCursor]
      properties:
        items: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/Comment"}}
        nextCursor: {type: string, nullable: true, description: Null at the end.}
        total: {type: integer, format: int64, minimum: 0, description: The length of the whole list. Only a numbered page has it.}
        prevCursor: {type: string, nullable: true, description: Null at the start.}
