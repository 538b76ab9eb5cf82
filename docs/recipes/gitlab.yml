# For .gitlab-ci.yml. requirements.txt names reportgen's git URL; SMTP_URL, MAIL_FROM and MAIL_TO are CI variables.
report:
  image: python:3.13
  rules: [{if: '$CI_PIPELINE_SOURCE == "schedule"'}]
  resource_group: nightly-report
  cache: {key: history, paths: [history], when: always}
  script:
    - pip install -r requirements.txt
    - REPORTGEN=reportgen sh nightly.sh
  artifacts: {when: always, paths: [report], reports: {junit: report/junit.xml}}
