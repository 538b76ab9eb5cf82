case_id: Forecast
case_figure: Off by
cases_lost: A larger error
cases_won: A smaller error
cases_worst: The largest errors
