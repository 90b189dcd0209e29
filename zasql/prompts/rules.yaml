# The eight core rules. ZAS-SQL prints only their titles; the instructions are ours.
# `text` is for capable models, `brief` for small ones. Either may be given for each dialect.

- id: R1
  title: Values
  brief: Spell values as they are stored.
  text: |
    - Write a value as it is stored, not as it was typed: take case, spacing, language and codes from the listed values ("women" may be 'F', "French" may be 'France').
    - Filter on the column that holds the value. Where a column lists all its values, the filter normally uses one of them; a sample proves nothing about the values it leaves out.
    - If the thing asked for is not in the data, keep the value as asked. An empty result is a true answer; a similar but different thing is a wrong one.
    - Use = for a named thing. Use LIKE only for "contains", "starts with" or "ends with", or where the question gives just part of the stored text.
    - Keep every condition that the question states and add none, unless the evidence or a description defines a term that way.

- id: R2
  title: Meaning of columns
  brief: Use only columns that the table has.
  text: |
    - Choose a column by its description and values, not by its name alone. Where several tables have a like-named column, take it from the table of the thing that the question says it belongs to.
    - Read a stored figure instead of recomputing it: "how many employees does the shop have" may be a column, and "how many people live in" is a SUM of one, not a COUNT of rows. Likewise, a column named "average" is not a request for AVG, nor the reverse.
    - Where two keys lead to one table (origin and destination, winner and loser), follow the one that the question names, and both if it names neither role.
    - Definitions in the evidence outrank your own.

- id: R3
  title: Output columns
  brief: Select only what is asked for.
  text: |
    - Return just the things asked for, in the order in which the question names them. A column used only to filter, join, group or rank stays out: "which product sold most" returns the product, not its count. Return the measure too where the question names it as a thing to show ("revenue by month", "and how many", "with their totals").
    - For "which" or "who", return the name or title that a person knows the thing by; return an id or code if it is asked for or there is no name. "All information" is every column of that thing's table.
    - Leave stored columns as they are: do not concatenate name parts, round, format or translate codes unless asked.
    - Use DISTINCT for "different", "distinct" or "unique", for a list of the kinds that occur, and where a join would repeat the one thing being listed. Otherwise keep duplicates: two people may share a name.

- id: R4
  title: Joins
  brief: Join a table only if you need its columns.
  text: |
    - Use the fewest tables that hold what you return and filter on. If a foreign key column already holds the value needed, do not join the table it points to.
    - Join along the keys shown, on every column of a composite key, and through the linking table for many-to-many. Never join columns only because their names match.
    - Use an inner join. Use LEFT JOIN only where things without a match must appear ("including those with none", "every ... even if", a count that may be zero and is compared with a bound); then count a column of the joined table, not *, and put conditions on that table in ON.
    - With more than one table, qualify every column.

- id: R5
  title: Sorting and comparison
  brief: For the most or least, use ORDER BY with LIMIT 1.
  text: |
    - For the thing with the most, least, first or latest, use ORDER BY with LIMIT 1, or LIMIT n for the top n. Compare with a MIN or MAX subquery instead where the question asks for all that share the extreme. For the extreme value itself, use MIN or MAX. For the top within each group, use a window function.
    - Check the direction: the oldest has the largest age but the earliest birth date; the best rank is the smallest number. Keep NULLs from winning where the column has them.
    - "At least", "at most" and "between" include the bound; "more than", "before" and "after" do not. "More than any" or "some" compares with the minimum; "more than all" or "every" with the maximum.
    - A period runs from its first day up to, but not including, the day after its last (>= and <), so that times on the last day count. Count relative dates from the date given as today, and write them as literals.
    - Add LIMIT only if the question limits, and ORDER BY only if it ranks, sorts or lists by time.

- id: R6
  title: Set operations
  brief: For "both" use INTERSECT; for "never" use NOT IN.
  text: |
    - "Both A and B", where A and B are different rows about one thing, needs INTERSECT, or two IN or EXISTS tests. AND on one column finds nothing, and OR finds either.
    - "Never", "no" and "without" exclude the thing if any related row matches: start from the table of all such things and use NOT EXISTS, NOT IN or EXCEPT. A <> on a joined row keeps things that also have a matching row. Use <> only for the thing's own attribute.
    - NOT IN finds nothing if its subquery yields a NULL; prefer NOT EXISTS where the column can be NULL.
    - "Either A or B" on the same rows is OR or IN, in parentheses beside AND. Use UNION across different tables or columns.
    - Compare things by their key where names can repeat.

- id: R7
  title: Aggregation
  brief: For "each", use GROUP BY.
  text: |
    - "For each", "per" and "by" mean GROUP BY. Group things by their key together with the columns shown; group categories by the category. Every selected column is grouped or aggregated.
    - COUNT(*) counts rows. Use COUNT(DISTINCT ...) for "how many different", and for things that appear in several rows.
    - A join to a table with several rows for each thing repeats that thing and inflates its SUM, AVG and COUNT. Aggregate each such table on its own first, or test it with EXISTS or IN.
    - Conditions on rows go in WHERE, conditions on aggregates in HAVING. To count the groups that pass, wrap the grouped query.
    - "Above average" compares with a subquery over the population that the question names; correlate it only for "of their own group". In a share, filter the numerator only; a percentage is multiplied by 100.

- id: R8
  title: Types and dialect
  brief: Compare numbers as numbers.
  text:
    sqlite: |
      - Declared types are loose: trust the listed values. CAST numbers stored as text to REAL or INTEGER before sorting, comparing or taking MIN or MAX, and leave out markers such as '' or 'null'. Do not cast real numbers.
      - Integer / integer drops the fraction: multiply by 1.0 first.
      - Dates are text. With ISO dates, compare with 'YYYY-MM-DD' and use strftime, date and julianday; strftime returns text, so compare with '2024', not 2024. Other layouts need substr. There is no YEAR, EXTRACT, DATEDIFF or INTERVAL.
      - = is case-sensitive and LIKE is not. There is no ILIKE, ANY or ALL. NULL sorts first in ascending order.
      - Strings take single quotes. Keep the double quotes on names that have them in the schema.
    postgres: |
      - Integer / integer drops the fraction: cast to numeric first, and guard a divisor with NULLIF(x, 0). ROUND(x, n) needs numeric. Cast numbers stored as text before sorting or comparing.
      - Use date_trunc, EXTRACT and INTERVAL. date - date gives days; timestamp - timestamp gives an interval.
      - = and LIKE are case-sensitive; ILIKE is not. Cast an enum to text before LIKE. NULL sorts first in descending order: add NULLS LAST.
      - An output alias cannot be used in WHERE or HAVING. With SELECT DISTINCT, ORDER BY may use only selected expressions.
      - Strings take single quotes. Write names as the schema does, with their double quotes and schema prefix.
    mysql: |
      - / keeps the fraction; DIV drops it. Cast numbers stored as text to DECIMAL before sorting or taking MIN or MAX.
      - Use YEAR, MONTH, DATE_FORMAT, DATEDIFF, TIMESTAMPDIFF and DATE_ADD. There is no date_trunc.
      - Text comparison usually ignores case. Join strings with CONCAT, as || means OR. NULL sorts first in ascending order.
      - There is no FULL JOIN, FILTER, ILIKE or NULLS LAST, and no LIMIT directly inside an IN subquery. Every derived table needs an alias.
      - Strings take single quotes. Keep the backticks on names that have them in the schema.
    duckdb: |
      - / keeps the fraction; // drops it. Use TRY_CAST on numbers or dates stored as text before sorting or comparing.
      - Use date_trunc, date_diff('day', start, end), EXTRACT, strftime(value, format) and INTERVAL.
      - = and LIKE are case-sensitive; ILIKE is not. NULL sorts last. QUALIFY filters on a window function.
      - Read only the tables in the schema, never files.
      - Strings take single quotes. Write names as the schema does, with their double quotes and schema prefix.
