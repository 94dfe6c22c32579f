// Bookings on a ferry, with bodies and datatypes.
@import Table, Option;

@init
type Id, Car;
datatype Status { Free, Held, Paid }
datatype Booking { Booking(status: Status, car: Option Car, fare: int) }

@variables
var bookings: Table Id Booking;
function isFree(i: Id): bool { bookings[i]->status is Free }

@invariant
/// Only a paid booking has a fare.
forall i: Id :: bookings[i]->fare != 0 ==> bookings[i]->status is Paid;
/// A booking that is taken has a car.
forall i: Id :: !isFree(i) ==> bookings[i]->car is Some;

@start
allAre(bookings, Booking(Free, None, 0));

@operations

procedure hold(i: Id, c: Car)
    requires isFree(i);
{ bookings[i]->status, bookings[i]->car := Held, Some(c); }

procedure pay(i: Id, fare: int)
    requires bookings[i]->status is Held && fare > 0;
{
    bookings[i]->status := Paid;
    bookings[i]->fare := fare;
}

procedure expire()
{
    forall i: Id | bookings[i]->status is Held { bookings[i] := Booking(Free, None, 0); }
}
