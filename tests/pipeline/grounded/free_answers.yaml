# Invented. Right answers as a strong model would word them, model-written without sight of the rules.

- source: The Lumo Mini weighs loads of up to 3 kilograms in increments of 1 gram.
  question: How heavy a thing can I put on my Lumo Mini?
  answer: You can weigh up to 3 kg on the Lumo Mini. It measures in steps of one gram.

- source: A full charge of the Lumo Pro takes 90 minutes and lasts about six weeks in everyday use.
  question: How long can I go before I have to plug my Lumo Pro in again?
  answer: You can expect roughly six weeks of day-to-day use from a full battery. Charging it fully takes 90 minutes.

- source: The display switches off after 120 seconds without a change in weight, unless a timer is running.
  question: Why does my Lumo's screen go dark while I'm in the middle of cooking?
  answer: The screen turns itself off once the weight has stayed the same for 120 seconds. That doesn't happen while you have a timer running.

- source: Error E2 appears when the scale is switched on with more than 500 grams already on the platform.
  question: What does it mean when my Lumo shows E2?
  answer: E2 means there was already too much weight on the scale when you turned it on. It shows up if the platform is holding over 500 g at startup.

- source: The steel platform is dishwasher safe, but the base can only be wiped with a damp cloth.
  question: Can I put my whole Lumo in the dishwasher?
  answer: No, only the steel platform can go in the dishwasher. To clean the base, just wipe it down with a damp cloth.

- source: Readings drift on carpet and folded towels because the four feet sink unevenly into soft surfaces.
  question: Why won't the number on my Lumo hold still when it's sitting on a towel?
  answer: The scale's four feet sink into a soft surface by different amounts, which makes the reading drift. This happens on folded towels as well as on carpet.

- source: The Lumo Barista responds to a change in weight within 50 milliseconds, while the Lumo Classic needs 400 milliseconds.
  question: Which reacts faster as I pour, the Lumo Barista or the Lumo Classic?
  answer: The Lumo Barista is the quicker of the two. It picks up a weight change within 50 ms, compared with 400 ms for the Classic.

- source: |-
    To pair the scale with a phone:

    1. Turn on Bluetooth on the phone.
    2. Hold the Unit button for 5 seconds, until the blue light blinks.
    3. Open the Lumo app and tap Add Scale.
    4. Enter the four-digit code shown on the scale.
  question: How do I connect my Lumo to my phone?
  answer: |-
    You pair the two over Bluetooth using the Lumo app:

    1. Switch on your phone's Bluetooth.
    2. Press and hold the Unit button for five seconds, until the blue light starts blinking.
    3. In the Lumo app, tap Add Scale.
    4. Type in the four-digit code that the scale displays.

- source: The `--dry-run` option makes `lumo import` list the recipes it would add without saving any of them.
  question: Is there a way to preview a Lumo recipe import before committing to it?
  answer: Yes, run `lumo import` with the `--dry-run` option. You'll see which recipes would be added, but nothing gets saved.

- source: The Free plan of Lumo Cloud keeps weighing history for 30 days, after which older entries are deleted.
  question: How far back can I see my measurements if I don't pay for Lumo Cloud?
  answer: On the Free plan, your weighing history goes back 30 days. Anything older than that is removed.

- source: Lumo was founded in 2014 in Tampere by Aino Rautio, a baker, and Daniel Okafor, an electronics engineer.
  question: Who started the company behind Lumo?
  answer: Lumo was started by baker Aino Rautio and electronics engineer Daniel Okafor. They set up the company in Tampere in 2014.

- source: The Lumo app does not require an account for weighing, although sharing recipes needs one.
  question: Do I have to sign up just to weigh things with the Lumo app?
  answer: No, you can weigh things in the app without an account. You will need one if you want to share recipes, though.

- source: The Lumo Pro joins only 2.4 GHz Wi-Fi networks and cannot detect networks on the 5 GHz band.
  question: Why can't my Lumo Pro find my 5 GHz home network?
  answer: The Lumo Pro isn't able to see 5 GHz networks at all. It only works with 2.4 GHz Wi-Fi, so you'll need to use a network on that band.

- source: If a firmware update is interrupted, the scale returns to the previous version at the next start.
  question: What happens if my Lumo gets cut off halfway through a firmware update?
  answer: The scale falls back to the firmware version it had before. It does this the next time it starts up.

- source: |-
    The Lumo Barista box contains:

    - The scale
    - A silicone heat pad
    - A USB-C cable
    - A 100 g reference weight
  question: What do I get when I buy a Lumo Barista?
  answer: You get the scale itself, along with a silicone heat pad and a USB-C cable. A 100-gram reference weight is also included in the box.

- source: Pressing the Tare button twice in quick succession shows the total weight, including the container, for three seconds.
  question: How can I see what everything weighs, bowl and all, after zeroing my Lumo?
  answer: Quickly press the Tare button two times. The scale will display the total weight, container included, for 3 seconds.

- source: The Family plan costs 6 euros per month and covers up to five people and three scales.
  question: What would I pay for Lumo's Family plan, and how many of us could use it?
  answer: The Family plan is €6 a month, and as many as five people can use it. It also covers up to three scales.

- source: By default `lumo watch` prints one reading per second, and `--interval` sets a different gap in milliseconds.
  question: How do I change how often the Lumo command-line tool shows live readings?
  answer: Pass the `--interval` option to `lumo watch`, giving the time between readings in milliseconds. If you leave it out, you get one reading every second.

- source: The first Lumo prototype was built from a postal scale and a bicycle computer over a single weekend.
  question: What was the very first Lumo made out of?
  answer: The original prototype was put together from a postal scale and a bicycle computer. Building it took just one weekend.

- source: An amber light that blinks slowly means that the battery charge has fallen below 15 percent.
  question: Why is my Lumo slowly flashing amber?
  answer: Your battery is running low. A slow amber blink tells you that less than 15% of the charge is left.

- source: |-
    To calibrate the scale from a computer:

    1. Connect the scale with a USB cable.
    2. Remove everything from the platform.
    3. Run `lumo calibrate --mass 1000`.
    4. Place a 1000 g weight in the centre when prompted.
    5. Wait until the display shows DONE.
  question: How do I recalibrate my Lumo using my laptop?
  answer: Plug the scale into your laptop with a USB cable and clear everything off the platform. Then run `lumo calibrate --mass 1000`. When you're prompted, set a 1000 g weight in the middle of the platform and wait for DONE to appear on the display.

- source: The Lumo Classic runs on three AAA batteries and cannot be powered through its USB port.
  question: Can I run my Lumo Classic off a USB cable instead of batteries?
  answer: No, the Classic can't draw its power from the USB port. It needs three AAA batteries to work.

- source: Millilitre mode assumes the density of water, so volumes shown for oil or honey are not accurate.
  question: Can I trust the ml reading on my Lumo when I'm measuring oil?
  answer: No, the volume it shows for oil won't be accurate, and the same goes for honey. That's because millilitre mode treats whatever you're measuring as if it were as dense as water.

- source: Deleted recipes stay in the Trash folder for 14 days and can be restored at any time during that period.
  question: Can I get back a recipe I removed from Lumo by accident?
  answer: Yes, as long as you do it within 14 days of deleting it. The recipe is kept in the Trash folder for that long, and you can restore it at any point until then.

- source: The `lumo` tool exits with status 3 when no scale answers within the connection timeout.
  question: What does exit code 3 from the Lumo command-line tool tell me?
  answer: Exit code 3 means the tool didn't get a response from any scale. The connection timed out before one answered.

- source: Lumo Cloud stores all customer data in Frankfurt and keeps an encrypted backup copy in Dublin.
  question: Where in the world does Lumo Cloud keep my information?
  answer: Your data is held in Frankfurt. There is also an encrypted backup of it in Dublin.

- source: |-
    To export the complete weighing history as a CSV file, run:

    ```sh
    lumo export --all --format csv --output history.csv
    ```
  question: How can I get all my past Lumo measurements into a CSV?
  answer: |-
    You can export them with this command:

    ```sh
    lumo export --all --format csv --output history.csv
    ```

    It saves your entire weighing history in CSV format to `history.csv`.

- source: The warranty lasts two years from the date of purchase and extends to three years if the scale is registered.
  question: How long is my Lumo covered for?
  answer: Your scale is under warranty for two years, counted from the day you bought it. If you register it, the coverage goes up to three years.

- source: The Lumo Pro has a backlit colour screen, whereas the Lumo Mini uses a monochrome screen with no backlight.
  question: Does the Lumo Mini or the Lumo Pro have a display that lights up?
  answer: The Lumo Pro does, as it comes with a backlit colour display. The Mini's screen is monochrome and isn't backlit.

- source: When the phone is out of range, the scale stores up to 200 readings and sends them after reconnecting.
  question: Will I lose my Lumo measurements if I walk off with my phone?
  answer: No, the scale can hold as many as 200 readings while your phone is out of range. It sends them over once the connection is back.

- source: The company dropped glass platforms in 2018 because too many of them cracked during shipping.
  question: Why doesn't Lumo make scales with a glass top anymore?
  answer: Too many of the glass platforms were cracking in transit. Because of that, the company stopped using them in 2018.

- source: Changing the number of servings in the app rescales every ingredient but leaves cooking times unchanged.
  question: If I double the portions in the Lumo app, will it adjust how long to cook too?
  answer: No, the cooking times stay as they are. When you change the number of servings, the app adjusts the amounts of all the ingredients, but not the timing.

- source: |-
    To restore the factory settings:

    1. Switch the scale off.
    2. Hold the Tare and Power buttons together for 10 seconds.
    3. Release both buttons when RESET appears.
    4. Press Tare once to confirm.
  question: How do I put my Lumo back to the way it was out of the box?
  answer: |-
    You can do a factory reset with the buttons on the scale:

    1. Turn the scale off.
    2. Press and hold Tare and Power at the same time for 10 seconds.
    3. Let go of both when you see RESET.
    4. Confirm by pressing Tare once.

- source: Error E7 indicates a damaged load cell, which only an authorised service centre can replace.
  question: Can I fix an E7 error on my Lumo myself?
  answer: No, this isn't a repair you can do yourself. E7 means the load cell is damaged, and it has to be replaced by an authorised service centre.

- source: The Lumo Cloud API accepts 60 requests per minute for each token and answers further requests with status 429.
  question: Why is my script getting 429 responses from the Lumo Cloud API?
  answer: Your script is going over the rate limit. Each token is allowed 60 requests a minute, and any beyond that get a 429 status.

- source: The `LUMO_DEVICE` environment variable selects the default scale, but the `--device` option takes priority when both are set.
  question: Which scale does Lumo use if I set `LUMO_DEVICE` and also pass `--device`?
  answer: It uses the scale you name with `--device`. The `LUMO_DEVICE` environment variable just sets the default, and the option overrides it.

- source: The scale is accurate between 5 and 40 degrees Celsius and shows a thermometer symbol outside that range.
  question: What is the little thermometer icon on my Lumo telling me?
  answer: It means the temperature is either below 5 °C or above 40 °C. That's outside the range in which the scale measures accurately.

- source: In espresso mode, the Lumo Barista starts its timer automatically when the first drops reach the cup.
  question: Do I need to start the clock myself when pulling a shot on the Lumo Barista?
  answer: No, not if you're using espresso mode. The timer starts on its own as soon as the first drops land in the cup.

- source: |-
    The Lumo app can import recipes from these sources:

    - Web page links
    - PDF files
    - Photos of printed pages
    - Plain text files
  question: What are my options for bringing existing recipes into the Lumo app?
  answer: You can bring recipes in from a link to a web page, a PDF or a plain text file. The app can also import them from photos of printed pages.

- source: A cancelled subscription remains active until the end of the paid period, and the account then moves to the Free plan.
  question: What happens to my Lumo account if I stop my subscription partway through the month?
  answer: You keep your subscription until the period you've already paid for runs out. After that, your account switches to the Free plan.

- source: The name Lumo comes from a Finnish word for enchantment and was suggested by the company's first customer.
  question: How did Lumo get its name?
  answer: The company's very first customer came up with it. It's taken from a Finnish word meaning enchantment.

- source: Lumo scales are not certified for trade and therefore cannot be used to price goods sold by weight.
  question: Can I use a Lumo to work out what to charge for cheese by the kilo at my market stall?
  answer: No, you can't use a Lumo to set the price of anything you sell by weight. The scales don't have trade certification.

- source: |-
    To move a scale to a new owner:

    1. Open Settings in the app and choose My Scales.
    2. Select the scale and tap Transfer.
    3. Enter the email address of the new owner.
  question: How do I hand my Lumo over to a friend I'm giving it to?
  answer: In the app, go to Settings and pick My Scales. Choose the scale you're giving away and tap Transfer. Finally, type in your friend's email address as the new owner.

- source: Baker's percentage mode shows each ingredient as a share of the flour weight, with the flour counted as 100 percent.
  question: What does the baker's percentage setting on Lumo actually do?
  answer: It displays every ingredient relative to how much your flour weighs. The flour is treated as 100%, and everything else is shown as a percentage of that.

- source: The Lumo app requires iOS 16 or Android 11 at minimum and is not available for Windows.
  question: Will the Lumo app work on a phone that's still on Android 10?
  answer: No, you need Android 11 or later to run the app. On iOS the minimum is version 16, and there is no Windows version.

- source: When a recipe is edited on two devices at once, Lumo Cloud keeps both versions and labels the older one as a copy.
  question: What if my partner and I change the same Lumo recipe at the same time on different phones?
  answer: Neither set of changes is lost, because Lumo Cloud saves both versions of the recipe. The older of the two is marked as a copy.

- source: |-
    The following command silences the button beeps on a connected scale:

    ```sh
    lumo config set sound.buttons off
    ```
  question: How do I stop my Lumo from beeping every time I press something?
  answer: With the scale connected, run `lumo config set sound.buttons off`. That mutes the beeps the buttons make.

- source: The touch buttons may not respond to wet fingers, since water interferes with their capacitive sensors.
  question: Why does my Lumo sometimes ignore my taps right after I've washed my hands?
  answer: Your fingers are probably still wet. Water disrupts the capacitive sensors in the touch buttons, so they may fail to register your taps.

- source: The Lumo Go weighs 180 grams and folds in half, while the Lumo Classic weighs 620 grams and does not fold.
  question: Which is easier to pack for a trip, the Lumo Go or the Lumo Classic?
  answer: The Lumo Go is easier to pack, since it weighs just 180 g and folds in half. The Classic is heavier at 620 g and can't be folded.

- source: A crowdfunding campaign in 2015 raised 410,000 euros from 5,200 backers and paid for the first production run.
  question: Where did Lumo get the money to manufacture its first batch of scales?
  answer: The money came from a 2015 crowdfunding campaign. In total, 5,200 backers contributed €410,000.

- source: |-
    To schedule a nightly backup of recipes:

    1. Sign in with `lumo login`.
    2. Create an empty folder for the backup files.
    3. Change into that folder.
    4. Run `lumo backup schedule --daily 02:00`.
  question: How can I have Lumo save a copy of my recipes automatically every night?
  answer: |-
    You can set up a nightly backup from the command line:

    1. Run `lumo login` to sign in.
    2. Make a new, empty folder to hold the backups.
    3. Switch to that folder.
    4. Schedule the backup with `lumo backup schedule --daily 02:00`.

- source: Scanning a barcode in the app fills in calories, protein, fat and carbohydrates for the weighed amount of that food.
  question: What do I get from scanning a food package with the Lumo app?
  answer: When you scan the barcode, the app fills in the food's calories, protein, fat and carbs for you. The figures are for the amount you've weighed.

- source: Links to shared recipes expire after seven days unless the owner marks the recipe as public.
  question: Why has the Lumo recipe link my sister sent me stopped working?
  answer: It has most likely expired, as shared recipe links only last a week. They don't expire if the owner makes the recipe public.

- source: The `--verbose` flag writes every Bluetooth message to standard error and has no effect on standard output.
  question: Will turning on `--verbose` mess up the Lumo output I'm piping to another program?
  answer: No, `--verbose` leaves standard output untouched. The Bluetooth messages it prints all go to standard error instead.

- source: |-
    The Business plan adds the following features:

    - Single sign-on
    - Ingredient cost reports
    - Audit logs
    - Telephone support on weekdays
  question: What extras would my restaurant get with Lumo's Business plan?
  answer: The Business plan gives you single sign-on, reports on ingredient costs and audit logs. You also get support by phone on weekdays.

- source: Scales bought from the Lumo online shop can be returned within 45 days for a full refund, even without the original packaging.
  question: Can I send back a scale I ordered from Lumo's website if I've thrown away the box?
  answer: Yes, you don't need the original packaging. As long as you return it within 45 days, you'll get all your money back.

- source: |-
    To turn on two-factor authentication for Lumo Cloud:

    1. Open the Security page of the account.
    2. Click Enable Two-Factor.
    3. Scan the QR code with an authenticator app.
    4. Enter the six-digit code from the authenticator app.
    5. Save the recovery codes.
  question: How do I add a second login step to my Lumo Cloud account?
  answer: Go to your account's Security page and click Enable Two-Factor. Next, use an authenticator app to scan the QR code, then type in the six-digit code it gives you. Finish by saving your recovery codes.

- source: Hold mode freezes the reading for 20 seconds so that it can be read after a large bowl is lifted off.
  question: How can I read my Lumo when a big bowl is covering the screen?
  answer: Use Hold mode, which keeps the reading fixed for 20 seconds. That gives you time to take the bowl off and check the weight.

- source: |-
    To install the command-line tool on macOS with Homebrew, enter:

    ```sh
    brew install lumo-cli
    ```
  question: How do I get the Lumo terminal tool onto my Mac?
  answer: |-
    You can install it through Homebrew. Just run the following:

    ```sh
    brew install lumo-cli
    ```

- source: The original Lumo One was discontinued in 2020, but it will receive security updates until December 2027.
  question: Is my old Lumo One still getting any updates?
  answer: Yes, the Lumo One gets security updates until December 2027. That's the case even though the model was discontinued back in 2020.
