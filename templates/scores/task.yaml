case_about: Input
case_figure: Score
cases_lost: A worse score
cases_won: A better score
cases_worst: The worst scores
cases_are_texts: true
wins_name_their_metric: false
