-- A month in the 109 columns of BTS's monthly download. The airports and carriers are real;
-- their numeric ids, and every flight, are made up.
with airports (id, code, city, state, state_name, hours_behind_utc, north, west) as (
    values
    (0, 'ATL', 'Atlanta', 'GA', 'Georgia', 5, 33.6, 84.4),
    (1, 'ORD', 'Chicago', 'IL', 'Illinois', 6, 42.0, 87.9),
    (2, 'DFW', 'Dallas/Fort Worth', 'TX', 'Texas', 6, 32.9, 97.0),
    (3, 'DEN', 'Denver', 'CO', 'Colorado', 7, 39.9, 104.7),
    (4, 'LAX', 'Los Angeles', 'CA', 'California', 8, 33.9, 118.4),
    (5, 'CLT', 'Charlotte', 'NC', 'North Carolina', 5, 35.2, 80.9),
    (6, 'LAS', 'Las Vegas', 'NV', 'Nevada', 8, 36.1, 115.2),
    (7, 'SEA', 'Seattle', 'WA', 'Washington', 8, 47.4, 122.3),
    (8, 'MCO', 'Orlando', 'FL', 'Florida', 5, 28.4, 81.3),
    (9, 'JFK', 'New York', 'NY', 'New York', 5, 40.6, 73.8),
    (10, 'SFO', 'San Francisco', 'CA', 'California', 8, 37.6, 122.4),
    (11, 'BOS', 'Boston', 'MA', 'Massachusetts', 5, 42.4, 71.0),
    (12, 'IAH', 'Houston', 'TX', 'Texas', 6, 30.0, 95.3),
    (13, 'MSP', 'Minneapolis', 'MN', 'Minnesota', 6, 44.9, 93.2),
    (14, 'DTW', 'Detroit', 'MI', 'Michigan', 5, 42.2, 83.4),
    (15, 'SLC', 'Salt Lake City', 'UT', 'Utah', 7, 40.8, 112.0),
    (16, 'BNA', 'Nashville', 'TN', 'Tennessee', 6, 36.1, 86.7),
    (17, 'PDX', 'Portland', 'OR', 'Oregon', 8, 45.6, 122.6),
    (18, 'STL', 'St. Louis', 'MO', 'Missouri', 6, 38.7, 90.4),
    (19, 'OKC', 'Oklahoma City', 'OK', 'Oklahoma', 6, 35.4, 97.6)
),

routes as (
    select i, home, away
    from (
        select i, least(pick(i, 'from', 20), pick(i, 'hub', 20)) as home_id, (home_id + 1 + pick(i, 'to', 19)) % 20 as away_id
        from range(getvariable('row_count')) as numbers (i)
    )
    inner join airports as home on home_id = home.id
    inner join airports as away on away_id = away.id
    order by i
),

draws as (
    select
        date_trunc('month', getvariable('made_at') - to_months(1 + getvariable('periods_back')))::date as first_day,
        i * 1000 + getvariable('periods_back') as n,
        first_day + (i * day(last_day(first_day)) // getvariable('row_count'))::integer as flown_on,
        -- With the flight number, unique for 79,190 flights a day.
        i % 10 as airline,
        ['AA', 'DL', 'UA', 'WN', 'AS', 'B6', 'OO', 'F9', 'G4', 'YX'][airline + 1] as carrier,
        1 + i % 7919 as flight_number,
        home,
        away,
        round(sqrt((69 * (home.north - away.north)) ^ 2 + (54 * (home.west - away.west)) ^ 2))::integer as miles,
        pick(n, 'fate', 1000) < 15 as is_cancelled,
        pick(n, 'fate', 1000) >= 997 as is_diverted,
        330 + pick(n, 'schedule', 1080) as leaves,
        45 + miles // 8 as planned,
        leaves + planned + 60 * (home.hours_behind_utc - away.hours_behind_utc) as lands,
        case
            when is_cancelled then null
            when pick(n, 'delayed', 100) < 14 + airline then 15 + (pick(n, 'much', 1000) ^ 4 / 4e9)::integer
            else pick(n, 'little', 16) - 10
        end as dep_delay,
        case when not is_cancelled then 8 + pick(n, 'out', 22 - home.id // 2) end as taxi_out,
        case when not is_cancelled then 3 + pick(n, 'in', 12) end as taxi_in,
        case when not (is_cancelled or is_diverted) then planned - 38 + pick(n, 'air', 16) end as air_time,
        dep_delay + taxi_out + air_time + taxi_in - planned as arr_delay,
        case when arr_delay >= 15 then pick(n, 'cause', 100) end as cause,
        arr_delay * pick(n, 'knock-on', 80) // 100 as knock_on
    from routes
)

select
    year(flown_on) as "Year", quarter(flown_on) as "Quarter", month(flown_on) as "Month",
    day(flown_on) as "DayofMonth", isodow(flown_on) as "DayOfWeek", flown_on as "FlightDate",
    carrier as "Reporting_Airline", 19000 + airline as "DOT_ID_Reporting_Airline",
    carrier as "IATA_CODE_Reporting_Airline", 'N' || 100 + pick(n, 'tail', 500) || carrier as "Tail_Number",
    flight_number as "Flight_Number_Reporting_Airline",
    10000 + home.id as "OriginAirportID", 1000001 + 100 * home.id as "OriginAirportSeqID",
    30000 + home.id as "OriginCityMarketID", home.code as "Origin",
    home.city || ', ' || home.state as "OriginCityName", home.state as "OriginState", 10 + home.id as "OriginStateFips",
    home.state_name as "OriginStateName", 20 + home.id as "OriginWac",
    10000 + away.id as "DestAirportID", 1000001 + 100 * away.id as "DestAirportSeqID",
    30000 + away.id as "DestCityMarketID", away.code as "Dest",
    away.city || ', ' || away.state as "DestCityName", away.state as "DestState", 10 + away.id as "DestStateFips",
    away.state_name as "DestStateName", 20 + away.id as "DestWac",
    hhmm(leaves) as "CRSDepTime", hhmm(leaves + dep_delay) as "DepTime", dep_delay * 1.00 as "DepDelay",
    dep_delay * (dep_delay > 0)::integer * 1.00 as "DepDelayMinutes", (dep_delay >= 15)::integer * 1.00 as "DepDel15",
    dep_delay // 15 as "DepartureDelayGroups", time_block(leaves) as "DepTimeBlk", taxi_out * 1.00 as "TaxiOut",
    hhmm(leaves + dep_delay + taxi_out) as "WheelsOff", hhmm(lands + arr_delay - taxi_in) as "WheelsOn",
    taxi_in * 1.00 as "TaxiIn", hhmm(lands) as "CRSArrTime", hhmm(lands + arr_delay) as "ArrTime",
    arr_delay * 1.00 as "ArrDelay", arr_delay * (arr_delay > 0)::integer * 1.00 as "ArrDelayMinutes",
    (arr_delay >= 15)::integer * 1.00 as "ArrDel15", arr_delay // 15 as "ArrivalDelayGroups",
    time_block(lands) as "ArrTimeBlk", is_cancelled::integer * 1.00 as "Cancelled",
    case when is_cancelled then ['A', 'B', 'B', 'C'][1 + pick(n, 'why', 4)] end as "CancellationCode",
    is_diverted::integer * 1.00 as "Diverted", planned * 1.00 as "CRSElapsedTime",
    (taxi_out + air_time + taxi_in) * 1.00 as "ActualElapsedTime", air_time * 1.00 as "AirTime",
    1.00 as "Flights", miles * 1.00 as "Distance", 1 + miles // 250 as "DistanceGroup",
    (cause < 55)::integer * (arr_delay - knock_on) * 1.00 as "CarrierDelay",
    (cause between 55 and 63)::integer * (arr_delay - knock_on) * 1.00 as "WeatherDelay",
    (cause between 64 and 98)::integer * (arr_delay - knock_on) * 1.00 as "NASDelay",
    (cause = 99)::integer * (arr_delay - knock_on) * 1.00 as "SecurityDelay",
    (cause >= 0)::integer * knock_on * 1.00 as "LateAircraftDelay",
    null as "FirstDepTime", null as "TotalAddGTime", null as "LongestAddGTime",
    is_diverted::integer as "DivAirportLandings", null as "DivReachedDest", null as "DivActualElapsedTime",
    null as "DivArrDelay", null as "DivDistance",
    null as "Div1Airport", null as "Div1AirportID", null as "Div1AirportSeqID", null as "Div1WheelsOn",
    null as "Div1TotalGTime", null as "Div1LongestGTime", null as "Div1WheelsOff", null as "Div1TailNum",
    null as "Div2Airport", null as "Div2AirportID", null as "Div2AirportSeqID", null as "Div2WheelsOn",
    null as "Div2TotalGTime", null as "Div2LongestGTime", null as "Div2WheelsOff", null as "Div2TailNum",
    null as "Div3Airport", null as "Div3AirportID", null as "Div3AirportSeqID", null as "Div3WheelsOn",
    null as "Div3TotalGTime", null as "Div3LongestGTime", null as "Div3WheelsOff", null as "Div3TailNum",
    null as "Div4Airport", null as "Div4AirportID", null as "Div4AirportSeqID", null as "Div4WheelsOn",
    null as "Div4TotalGTime", null as "Div4LongestGTime", null as "Div4WheelsOff", null as "Div4TailNum",
    null as "Div5Airport", null as "Div5AirportID", null as "Div5AirportSeqID", null as "Div5WheelsOn",
    null as "Div5TotalGTime", null as "Div5LongestGTime", null as "Div5WheelsOff", null as "Div5TailNum"
from draws
