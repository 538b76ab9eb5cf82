#!/bin/sh
# Builds the report and sends it. In a crontab:  15 2 * * *  cd /srv/models && ./nightly.sh
# Set SMTP_URL (as smtps://mail.example.org, with the password in ~/.netrc), MAIL_FROM and MAIL_TO; and for Slack, SLACK_WEBHOOK.
set -eu

status=0
"${REPORTGEN:-.venv/bin/reportgen}" build nightly.yaml -o report --with email --with slack \
    --set "email.from=$MAIL_FROM" --set "email.to=$MAIL_TO" >>nightly.log || status=$?
# Status 1 is a failed gate, which is news. Anything worse wrote nothing, and the folder holds an earlier night's files.
[ "$status" -le 1 ] || exit "$status"

curl --silent --show-error --netrc-optional "$SMTP_URL" \
    --mail-from "$MAIL_FROM" --mail-rcpt "$MAIL_TO" --upload-file report/report.eml
if [ -n "${SLACK_WEBHOOK:-}" ]; then
    curl --silent --show-error --fail --output /dev/null \
        --header 'Content-Type: application/json' --data-binary @report/slack.json "$SLACK_WEBHOOK"
fi
exit "$status"
