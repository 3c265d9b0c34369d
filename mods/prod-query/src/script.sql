-- Runs one query and prints one line of JSON: {"table": ...}, {"volatile": ...}, "samples" or
-- {"error": ...}.
-- The rows are gathered on the server, so that psql never holds more than the limits below.
BEGIN TRANSACTION READ ONLY;
SET LOCAL statement_timeout = '20s';
SET LOCAL lock_timeout = '2s';
SET LOCAL idle_in_transaction_session_timeout = '20s';
SET LOCAL application_name = 'prod-query';
SET LOCAL client_min_messages = error;
-- The server must read literals as the check did.
SET LOCAL standard_conforming_strings = on;
-- Plan as for a plain query, not for a cursor's first rows.
SET LOCAL cursor_tuple_fraction = 1;
-- An error is better than a count that row security has silently made 0.
SET LOCAL row_security = off;

DO $script$
DECLARE
    most_rows CONSTANT int := 500;
    room int := 100000;
    request CONSTANT jsonb := convert_from(decode('<request>', 'hex'), 'UTF8');
    answer refcursor := 'answer';
    query refcursor;
    planned refcursor;
    found_name text;
    fetched record;
    line text;
    names text[];
    lines text[] := '{}';
    cut text;
    hint text;
BEGIN
    -- A SQL_ASCII database may hold any bytes, and would fail to send them as UTF-8.
    PERFORM set_config('client_encoding',
        CASE getdatabaseencoding() WHEN 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END, true);

    -- `x.f` calls f(x), if f can take one argument. Casting to `name` cuts as the parser does.
    SELECT proname INTO found_name FROM pg_catalog.pg_proc
    WHERE provolatile = 'v' AND NOT request->'harmless' ? proname::text AND (
        proname IN (SELECT jsonb_array_elements_text(request->'called')::name)
        OR 1 BETWEEN pronargs - pronargdefaults AND pronargs AND (
            proname IN (SELECT jsonb_array_elements_text(request->'dotted')::name)
            -- A row fits no base type, unless someone has made a cast for it.
            OR proname IN (SELECT jsonb_array_elements_text(request->'of_rows')::name) AND (
                provariadic <> 0
                OR proargtypes[0] IN (SELECT oid FROM pg_catalog.pg_type WHERE typtype <> 'b')
                OR proargtypes[0] IN (
                    SELECT casttarget FROM pg_catalog.pg_cast
                    JOIN pg_catalog.pg_type source ON source.oid = castsource
                    WHERE typtype = 'c'))));
    IF FOUND THEN
        OPEN answer FOR SELECT json_build_object('volatile', found_name);
        RETURN;
    END IF;

    -- A superuser gives up its powers, but keeps the schemas that "$user" stood for.
    IF current_setting('is_superuser')::boolean THEN
        IF to_regrole('pg_read_all_data') IS NULL THEN
            RAISE 'Before PostgreSQL 14, prod-query needs a login that is no superuser.';
        END IF;
        PERFORM set_config('search_path', string_agg(quote_ident(schema), ','), true)
        FROM unnest(current_schemas(false)) AS schema;
        SET LOCAL ROLE pg_read_all_data;
    END IF;

    BEGIN
        -- A cursor takes exactly one statement, and none that writes.
        OPEN query NO SCROLL FOR EXECUTE request->>'sql';

        -- Where ANALYZE has sampled secrets, the plan tells whether pg_stats is asked for samples,
        -- be it by name, by `*` or as a whole row.
        IF (request->>'has_pg_stats')::boolean THEN
            PERFORM FROM pg_catalog.pg_stats
            WHERE schemaname = 'pg_catalog' AND null_frac < 1
                AND attname IN ('rolpassword', 'umoptions', 'subconninfo');
            IF FOUND THEN
                BEGIN
                    OPEN planned FOR EXECUTE 'EXPLAIN (VERBOSE, FORMAT JSON) ' || (request->>'sql');
                    FETCH planned INTO line;
                EXCEPTION WHEN syntax_error THEN
                    -- The query is itself an EXPLAIN, and has no plan to tell by.
                    line := NULL;
                END;
                IF line IS NULL OR line ~ 'THEN \S*stavalues' THEN
                    OPEN answer FOR SELECT to_json('samples'::text);
                    RETURN;
                END IF;
            END IF;
        END IF;

        -- Before the first row there is a row of nulls, which has the columns' names.
        FETCH RELATIVE 0 FROM query INTO fetched;
        names := ARRAY(SELECT json_object_keys(row_to_json(fetched)));
        WHILE cut IS NULL LOOP
            FETCH query INTO fetched;
            EXIT WHEN NOT FOUND;
            IF cardinality(lines) = most_rows THEN
                cut := 'rows';
            ELSE
                line := substr(fetched::text, 1, room + 1);
                lines := lines || line;
                room := room - length(line);
                cut := CASE WHEN room < 0 THEN 'size' END;
            END IF;
        END LOOP;
        OPEN answer FOR SELECT json_build_object('table',
            json_build_object('columns', names, 'rows', lines, 'cut', cut,
                'caveats', request->'caveats', 'hides_sessions',
                (request->>'has_sessions')::boolean
                    AND NOT pg_has_role(to_regrole('pg_read_all_stats'), 'USAGE')));
    EXCEPTION WHEN OTHERS OR query_canceled THEN
        -- A message can quote a whole value.
        GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
        line := substr(concat_ws(E'\nHint: ', SQLERRM, nullif(hint, '')), 1, 10000);
        OPEN answer FOR SELECT json_build_object('error', line);
    END;
END
$script$;

FETCH answer;
ROLLBACK;
